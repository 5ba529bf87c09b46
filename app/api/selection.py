"""Acting on many documents at once."""

from fastapi import APIRouter
from pydantic import Field

from app.api.access import MayAnswer, TheSite
from app.api.answer_shapes import AnswerIn
from app.api.shapes import In
from app.work import selection
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}", tags=["explore"])


class BulkAnswerIn(AnswerIn):
    document_ids: list[Id] = Field(examples=[[1, 2, 3]])


class Focus(In):
    document_ids: list[Id] = Field(examples=[[1, 2, 3]])
    title: str = "a selection"


@router.post("/bulk-answers", status_code=201)
def answer_all(site: TheSite, access: MayAnswer, body: BulkAnswerIn) -> selection.BulkAnswer:
    """Your answer to each of the documents, undone as one step."""
    return selection.answer_all(site, access, body.document_ids, body.reply())


@router.delete("/bulk-answers/{revision}", status_code=204)
def undo_answer_all(site: TheSite, access: MayAnswer, revision: Id) -> None:
    selection.undo_answer_all(site, access, revision)


@router.put("/my/queue", status_code=204)
def focus_queue(site: TheSite, access: MayAnswer, body: Focus) -> None:
    """`next` serves you these first."""
    selection.focus_queue(site, access, body.document_ids, body.title)


@router.delete("/my/queue", status_code=204)
def end_focus(site: TheSite, access: MayAnswer) -> None:
    selection.end_focus(site, access)
