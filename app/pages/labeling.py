"""The labeling screen. One request carries an answer and brings back the next document."""

from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.pages.access import MayAnswer, TheSite
from app.pages.picker import Picked, picker_classes
from app.pages.rendering import render
from app.work import answers, history, queue
from app.work.classes.leftovers import remove_leftovers
from app.work.classes.listing import classes_by_name, list_classes
from app.work.corpus.builds import feature_status
from app.work.corpus.uploads import list_imports
from app.work.explore.words import cell_text
from app.work.notes import add_note
from app.work.people.permissions import Access, Action, authorize
from app.work.project import Project
from app.work.projects import get_guidelines
from app.work.site import Site
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}/label")

_WITHOUT_ANSWER = {
    "skip": answers.skip_document,
    "unskip": answers.unskip_document,
    "withdraw": answers.withdraw_answer,
}


class Step(Picked):
    """Doing one twice changes nothing, so a turn whose reply was lost can be sent again."""

    kind: Literal["answer", "skip", "unskip", "withdraw"]
    document_id: Id
    corrects: bool = False  # The answer takes the place of an earlier one.


class Turn(BaseModel):
    steps: Annotated[list[Step], Field(max_length=2)] = []
    open: Id | None = None  # A document to show in place of the next pick.
    stamp: str | None = None  # Of the class list that the page holds.


class NewNote(BaseModel):
    document_id: Id
    text: str
    is_flag: bool


@router.get("")
def labeling_screen(request: Request, access: MayAnswer) -> Response:
    return render(request, "label/screen.html")


@router.post("/turn")
def take_turn(site: TheSite, access: MayAnswer, turn: Turn) -> Response:
    for step in turn.steps:
        if step.kind == "answer":
            answers.give_answer(site, access, step.document_id, step.reply())
            if step.corrects:
                remove_leftovers(site, access, step.document_id, "answer")
        else:
            _WITHOUT_ANSWER[step.kind](site, access, step.document_id)
    if turn.open is None:
        found = queue.next_document(site, access)
    else:
        found = queue.reopen(site, access, turn.open)
    # Again, for the counts and the stamp as they are now.
    access = authorize(site, access.account, access.project.id, Action.ANSWER)
    project = access.project
    shown = {
        "offer": _offer(site, access, found) if isinstance(found, queue.Offer) else None,
        "rest": _rest(site, access, found) if isinstance(found, queue.NothingNow) else None,
        "stamp": project.rules_stamp,
        "classes": None if turn.stamp == project.rules_stamp else picker_classes(site, access),
        "is_closed": project.settings.classes_closed,
        "is_blind": project.settings.blind,
        "answer_count": project.answer_count,
        "document_count": project.document_count,
        "features": _features(site, project),
    }
    return Response(orjson.dumps(shown), media_type="application/json")


@router.get("/guide")
def guide(request: Request, site: TheSite, access: MayAnswer) -> Response:
    return render(
        request,
        "label/guide.html",
        guidelines=get_guidelines(site, access),
        described=[c for c in list_classes(site, access) if c.description or c.examples],
    )


@router.post("/notes", status_code=204)
def leave_note(site: TheSite, access: MayAnswer, note: NewNote) -> None:
    add_note(site, access, note.document_id, note.text, note.is_flag)


@router.get("/answers")
def own_answers(
    request: Request, site: TheSite, access: MayAnswer, cursor: Id | None = None
) -> Response:
    return render(
        request,
        "label/history.html",
        subject="answers",
        page=history.own_answers(site, access, cursor),
        classes=classes_by_name(site, access),
    )


@router.get("/skips")
def own_skips(
    request: Request, site: TheSite, access: MayAnswer, cursor: Id | None = None
) -> Response:
    page = history.own_skips(site, access, cursor)
    return render(request, "label/history.html", subject="skips", page=page)


def _offer(site: Site, access: Access, offer: queue.Offer) -> dict[str, Any]:
    document, project = offer.document, access.project
    features = project.feature_columns if project.kind == "tabular" else []
    others = document.meta.keys() - features
    own = history.own_answer(site, access, document)
    return {
        "id": document.id,
        "text": document.text,
        # Pairs, as a script would put an object's numeric keys first.
        "record": [(name, cell_text(document.meta.get(name))) for name in features],
        "details": [
            *([("id", document.external_id)] if document.external_id else []),
            *((name, cell_text(value)) for name, value in document.meta.items() if name in others),
        ],
        "reason": offer.reason,
        "suggestions": [{"id": s.class_id, "score": s.score} for s in offer.suggestions],
        "own_answer": own and own.answer,
    }


def _rest(site: Site, access: Access, nothing: queue.NothingNow) -> dict[str, Any]:
    """Why there is no document. templates/label/rests.html has a message for each `why`."""
    if not access.project.document_count:
        is_importing = any(file.state == "running" for file in list_imports(site, access).items)
        why = "importing" if is_importing else "empty"
    elif nothing.retry_after is not None:
        why = "waiting"
    else:
        why = "skipped" if history.own_skips(site, access, limit=1).items else "done"
    return {"why": why, "seconds": nothing.retry_after}


def _features(site: Site, project: Project) -> str:
    if project.features and project.features.count >= project.item_count:
        return "ready"
    return feature_status(site, project.id).state
