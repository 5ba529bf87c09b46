"""The class list, and changes to it. Each change is shown as a preview before it is made."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from app.pages.access import MayManage, TheSite
from app.pages.entry import Typed
from app.pages.rendering import counted, project_path, redirect, render
from app.work.classes import changes, duplicates, listing
from app.work.people.permissions import Access
from app.work.projects import update_project
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}/classes")


class ChangeForm(BaseModel):
    kind: changes.Kind
    sources: list[str] = []
    targets: str = ""  # One name a line.

    def change(self) -> changes.Change:
        targets = [line for line in self.targets.splitlines() if line.strip()]
        return changes.Change(self.kind, self.sources, targets)


@router.get("")
def classes_page(request: Request, site: TheSite, access: MayManage) -> Response:
    return render(
        request,
        "classes/index.html",
        classes=listing.list_classes(site, access),
        answers=listing.count_answers(site, access),
        changes=changes.list_changes(site, access),
    )


@router.post("")
def add_classes(request: Request, site: TheSite, access: MayManage, names: Typed = "") -> Response:
    """A class a line. A tab starts its description, as when two spreadsheet columns are pasted."""
    lines = [line.strip().partition("\t") for line in names.splitlines()]
    descriptions = {name: rest for name, _, rest in lines if rest}
    added = listing.add_classes(site, access, [name for name, _, _ in lines], descriptions)
    notice = f"Added {counted(len(added), 'class', 'classes')}." if added else "No name was new."
    if descriptions:
        notice += f" Saved {counted(len(descriptions), 'description')}."
    return _back(request, access, notice)


@router.post("/closed")
def set_closed(
    request: Request, site: TheSite, access: MayManage, closed: Annotated[bool, Form()]
) -> Response:
    update_project(site, access, classes_closed=closed)
    return _back(request, access, f"The class list is {'closed' if closed else 'open'}.")


@router.get("/duplicates")
def likely_duplicates(request: Request, site: TheSite, access: MayManage) -> Response:
    """Loaded after the page, as it compares documents."""
    return render(
        request,
        "classes/duplicates.html",
        pairs=duplicates.find_duplicates(site, access),
        classes=listing.classes_by_name(site, access),
        answers=listing.count_answers(site, access),
    )


@router.post("/preview")
def preview_change(
    request: Request, site: TheSite, access: MayManage, form: Annotated[ChangeForm, Form()]
) -> Response:
    impact = changes.preview_change(site, access, form.change())
    return render(request, "classes/preview.html", form=form, impact=impact)


@router.post("/changes")
def make_change(
    request: Request, site: TheSite, access: MayManage, form: Annotated[ChangeForm, Form()]
) -> Response:
    changes.make_change(site, access, form.change())
    return _back(request, access, "Done. You can undo it under History.")


@router.post("/changes/{revision}/undo")
def undo_change(request: Request, site: TheSite, access: MayManage, revision: Id) -> Response:
    changes.undo_change(site, access, revision)
    return _back(request, access, "The change is undone.")


@router.get("/{class_id}")
def class_page(request: Request, site: TheSite, access: MayManage, class_id: Id) -> Response:
    return render(
        request,
        "classes/class.html",
        known=listing.get_class(site, access, class_id),
        classes=listing.list_classes(site, access),
        answers=listing.count_answers(site, access),
        most_examples=listing.MAX_EXAMPLES,
    )


@router.post("/{class_id}")
def describe_class(
    request: Request,
    site: TheSite,
    access: MayManage,
    class_id: Id,
    examples: Annotated[list[str], Form(default_factory=list)],
    description: Typed = "",
) -> Response:
    listing.describe_class(site, access, class_id, description, examples)
    return redirect(request, project_path(access, f"/classes/{class_id}"), "Saved.")


def _back(request: Request, access: Access, notice: str) -> Response:
    return redirect(request, project_path(access, "/classes"), notice)
