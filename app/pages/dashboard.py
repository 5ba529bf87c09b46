"""A project's progress in pictures."""

from math import ceil

from fastapi import APIRouter, Request, Response

from app.lab.charts import round_step
from app.pages.access import MayReview, TheSite
from app.pages.rendering import render
from app.work.dashboard import advice, stability
from app.work.dashboard.board import get_dashboard, stamp_of

router = APIRouter(prefix="/projects/{project_id}/dashboard")


@router.get("")
def dashboard_page(request: Request, site: TheSite, access: MayReview) -> Response:
    return _render(request, site, access, "dashboard/page.html")


@router.get("/board")
def dashboard_board(request: Request, site: TheSite, access: MayReview, seen: str = "") -> Response:
    if seen == stamp_of(access.project):
        return Response(status_code=204)
    return _render(request, site, access, "dashboard/board.html")


def _render(request: Request, site: TheSite, access: MayReview, template: str) -> Response:
    board = get_dashboard(site, access)
    return render(
        request,
        template,
        board=board,
        seen="" if board.is_measuring else stamp_of(access.project),
        ticks=_ticks,
        advice=advice,
        stability=stability,
    )


def _ticks(highest: float) -> range:
    """Round whole numbers from 0, the last of which is at least `highest`."""
    step = ceil(round_step(max(highest, 1)))
    return range(0, ceil(max(highest, 1)) + step, step)
