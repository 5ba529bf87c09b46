"""The class list, and changes to it."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from app.api.access import MayManage, MayView, TheSite
from app.api.shapes import DocumentOut, In, Out
from app.work.classes import changes, duplicates, listing
from app.work.log.rules import LabelClass
from app.work.people.permissions import Access
from app.work.site import Site
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}/classes", tags=["classes"])
Preview = Annotated[bool, Query(description="Only say what it would touch.")]


class ClassList(In):
    names: list[str] = Field(examples=[["billing", "refund"]])


class Description(In):
    description: str | None = None
    examples: list[str] | None = None


class Retire(In):
    source: str = Field(examples=["billing"])


class Rename(Retire):
    name: str = Field(examples=["payments"])


class Split(Retire):
    parts: list[str] = Field(examples=[["invoice", "card"]])


class Merge(In):
    sources: list[str] = Field(examples=[["refunds", "money back"]])
    target: str = Field(description="A class, or a new name.", examples=["refund"])


class ChangeOut(Out):
    revision: int | None = Field(None, description="For undoing it; null in a preview.")
    summary: str
    answers: int
    documents: int
    asked_again: int
    examples: list[DocumentOut]


@router.get("")
def list_classes(site: TheSite, access: MayView) -> list[LabelClass]:
    return listing.list_classes(site, access)


@router.post("")
def add_classes(site: TheSite, access: MayManage, body: ClassList) -> ClassList:
    """Add a list of classes, to a closed list too. The reply names those that were new."""
    return ClassList(names=listing.add_classes(site, access, body.names))


@router.post("/rename")
def rename_class(
    site: TheSite, access: MayManage, body: Rename, preview: Preview = False
) -> ChangeOut:
    """The old name stays as an alias."""
    return _change(site, access, changes.Change("rename", [body.source], [body.name]), preview)


@router.post("/merge")
def merge_classes(
    site: TheSite, access: MayManage, body: Merge, preview: Preview = False
) -> ChangeOut:
    return _change(site, access, changes.Change("merge", body.sources, [body.target]), preview)


@router.post("/split")
def split_class(
    site: TheSite, access: MayManage, body: Split, preview: Preview = False
) -> ChangeOut:
    """Old answers read as "one of the parts", and are queued to be refined."""
    return _change(site, access, changes.Change("split", [body.source], body.parts), preview)


@router.post("/retire")
def retire_class(
    site: TheSite, access: MayManage, body: Retire, preview: Preview = False
) -> ChangeOut:
    """The class leaves its sets, and an answer left empty is asked again."""
    return _change(site, access, changes.Change("retire", [body.source]), preview)


@router.get("/changes")
def list_changes(site: TheSite, access: MayManage) -> list[changes.MadeChange]:
    return changes.list_changes(site, access)


@router.delete("/changes/{revision}", status_code=204)
def undo_change(site: TheSite, access: MayManage, revision: Id) -> None:
    changes.undo_change(site, access, revision)


@router.get("/duplicates")
def find_duplicates(site: TheSite, access: MayManage) -> list[duplicates.Lookalikes]:
    return duplicates.find_duplicates(site, access)


@router.patch("/{class_id}")
def describe_class(site: TheSite, access: MayManage, class_id: Id, body: Description) -> LabelClass:
    return listing.describe_class(site, access, class_id, body.description, body.examples)


def _change(site: Site, access: Access, change: changes.Change, preview: bool) -> ChangeOut:
    reply = ChangeOut.model_validate(changes.preview_change(site, access, change))
    if not preview:
        reply.revision = changes.make_change(site, access, change)
    return reply
