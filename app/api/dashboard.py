"""How far a project has come."""

from fastapi import APIRouter

from app.api.access import MayReview, TheSite
from app.work.dashboard import board

router = APIRouter(prefix="/projects/{project_id}", tags=["audits"])


@router.get("/dashboard")
def get_dashboard(site: TheSite, access: MayReview) -> board.Dashboard:
    """Discovery, class sizes, pace, and advice on what to do next. Hints, not promises."""
    return board.get_dashboard(site, access)
