"""The Explore page: a list of results beside the map. static/js/explore keeps the selection."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from app.pages.access import MayAnswer, MayReview, TheSite
from app.pages.picker import Picked, picker_classes
from app.pages.rendering import counted, project_path, redirect, render
from app.work import selection
from app.work.explore import maps, results, search, suspects
from app.work.explore.filters import MAX_QUERY_LENGTH, Search
from app.work.explore.words import Words, cell_text
from app.work.paging import MAX_PAGE_SIZE, Page
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}/explore")

EXCERPT_LENGTH = 280


class ContinuedSearch(Search):
    cursor: Id | None = None


class BulkAnswer(Picked):
    document_ids: list[Id]


class Focus(BaseModel):
    document_ids: list[Id]
    title: str


@router.get("")
def explore_page(request: Request, site: TheSite, access: MayAnswer) -> Response:
    return render(
        request,
        "explore/page.html",
        columns=results.own_columns(site, access),
        annotators=results.annotators(site, access),
        focus=selection.focus_title(site, access),
        classes=picker_classes(site, access),
        max_selection=selection.MAX_SELECTION,
        max_query_length=MAX_QUERY_LENGTH,
    )


@router.get("/hits")
def find(site: TheSite, access: MayAnswer, query: Annotated[ContinuedSearch, Query()]) -> Page[int]:
    """Ids alone, and enough of them to count the results, select them and light them on the map."""
    return search.find(site, access, query, query.cursor, selection.MAX_SELECTION)


@router.get("/results")
def show_results(
    request: Request,
    site: TheSite,
    access: MayAnswer,
    ids: Annotated[list[Id], Query(alias="id", max_length=MAX_PAGE_SIZE)],
    q: Annotated[str, Query(max_length=MAX_QUERY_LENGTH)] = "",
    whole: bool = False,
) -> Response:
    return render(
        request,
        "explore/results.html",
        results=results.describe(site, access, ids),
        words=Words(q),
        length=None if whole else EXCERPT_LENGTH,
        cell_text=cell_text,
    )


@router.get("/map")
def get_map(site: TheSite, access: MayAnswer, colour: maps.Colour = "class") -> Response:
    found = maps.get_map(site, access, colour)
    if isinstance(found, maps.Unfinished):
        return JSONResponse(vars(found), 202)
    return Response(found, media_type="application/octet-stream")


@router.get("/classes")
def list_classes(site: TheSite, access: MayAnswer) -> list[dict[str, Any]]:
    return picker_classes(site, access)


@router.post("/answers")
def answer_all(site: TheSite, access: MayAnswer, body: BulkAnswer) -> selection.BulkAnswer:
    return selection.answer_all(site, access, body.document_ids, body.reply())


@router.delete("/answers/{revision}", status_code=204)
def undo_answer_all(site: TheSite, access: MayAnswer, revision: Id) -> None:
    selection.undo_answer_all(site, access, revision)


@router.put("/queue", status_code=204)
def focus_queue(site: TheSite, access: MayAnswer, body: Focus) -> None:
    selection.focus_queue(site, access, body.document_ids, body.title)


@router.post("/queue/end")
def end_focus(request: Request, site: TheSite, access: MayAnswer) -> Response:
    selection.end_focus(site, access)
    return redirect(request, project_path(access, "/explore"), "The model picks for you again.")


@router.post("/suspects")
def flag_suspects(request: Request, site: TheSite, access: MayReview) -> Response:
    found = suspects.flag_suspects(site, access)
    if not found.flagged:
        notice = f"No new suspect among {counted(found.examined, 'answered document')}."
        return redirect(request, project_path(access, "/explore"), notice)
    notice = f"{counted(found.flagged, 'suspect answer')} sent to review."
    if found.remaining:
        notice += f" Look again in Explore for {found.remaining:,} more."
    return redirect(request, project_path(access, "/review"), notice)
