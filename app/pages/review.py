"""The review screen: one disputed or flagged document at a time."""

from collections import Counter
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from app.pages.access import MayReview, TheSite
from app.pages.picker import Picked, picker_classes
from app.pages.rendering import render
from app.work import review
from app.work.classes.listing import classes_by_name
from app.work.log.rules import LabelClass
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}/review")

CANDIDATES = 8


class Step(Picked):
    kind: Literal["decide", "withdraw", "dismiss", "restore"]
    document_id: Id


@router.get("")
def review_screen(request: Request, access: MayReview) -> Response:
    return render(request, "review/screen.html")


@router.get("/case")
def show_case(
    request: Request, site: TheSite, access: MayReview, place: Id = 0, document: Id | None = None
) -> Response:
    """The case at this place in the queue, or the first once past its end. Undo names its own."""
    page, total = review.review_queue(site, access, place, limit=1)
    if place >= total > 0:
        place, (page, total) = 0, review.review_queue(site, access, 0, limit=1)
    case = review.get_case(site, access, document) if document else next(iter(page.items), None)
    classes = classes_by_name(site, access)
    state = {
        "place": place,
        "stamp": access.project.rules_stamp,
        "classes": picker_classes(site, access),
        "is_closed": access.project.settings.classes_closed,
        "open": case and _open_case(case, classes),
    }
    return render(request, "review/case.html", case=case, total=total, classes=classes, state=state)


@router.post("/steps", status_code=204)
def take_step(site: TheSite, access: MayReview, step: Step) -> None:
    if step.kind == "decide":
        review.decide(site, access, step.document_id, step.reply())
    elif step.kind == "withdraw":
        review.withdraw_decision(site, access, step.document_id)
    else:
        review.set_flags_open(site, access, step.document_id, step.kind == "restore")


def _open_case(case: review.Case, classes: dict[str, LabelClass]) -> dict[str, Any]:
    """What static/js/review.js needs to offer the classes in play, and to undo a decision."""
    support: Counter[str] = Counter()
    for entry in case.fused["mass"]:
        if entry["classes"] != "*":
            support.update(dict.fromkeys(entry["classes"], entry["mass"] / len(entry["classes"])))
    for names in [a["classes"] for a in case.answers] + [n.classes for n in case.neighbours]:
        support.update(dict.fromkeys(names, 0))
    return {
        "id": case.document.id,
        "candidates": [
            {"id": classes[name].id, "score": score}
            for name, score in support.most_common(CANDIDATES)
            if name in classes
        ],
        "decision": next((a for a in case.answers if a["source"] == "review"), None),
        "is_flagged": any(note.is_flag and note.is_open for note in case.notes),
    }
