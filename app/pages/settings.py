"""A project's settings."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from app.engine import AGGREGATES, CLASSIFIERS, DISTANCES, STRATEGIES
from app.pages.access import MayManage, TheSite
from app.pages.rendering import project_path, redirect, render
from app.work.corpus.builds import feature_status, rebuild_features
from app.work.project import MAX_OVERLAP
from app.work.projects import get_guidelines, update_project

router = APIRouter(prefix="/projects/{project_id}/settings")

CHOICES = {
    "strategy": STRATEGIES,
    "classifier": CLASSIFIERS,
    "distance": DISTANCES,
    "aggregate": AGGREGATES,
}


class SettingsForm(BaseModel):
    name: str = ""
    guidelines: str = ""
    strategy: str
    classifier: str
    distance: str
    aggregate: str
    weight: float
    seed: int
    overlap: int
    overlap_percent: float
    lease_seconds: int
    blind: bool = False
    classes_closed: bool = False


@router.get("")
def settings_page(request: Request, site: TheSite, access: MayManage) -> Response:
    return render(
        request,
        "projects/settings.html",
        guidelines=get_guidelines(site, access),
        features=feature_status(site, access.project.id),
        choices=CHOICES,
        max_overlap=MAX_OVERLAP,
    )


@router.post("")
def save_settings(
    request: Request, site: TheSite, access: MayManage, form: Annotated[SettingsForm, Form()]
) -> Response:
    values = form.model_dump(exclude={"overlap_percent"})
    update_project(site, access, overlap_share=form.overlap_percent / 100, **values)
    return redirect(request, project_path(access, "/settings"), "Settings saved.")


@router.post("/rebuild")
def rebuild(request: Request, site: TheSite, access: MayManage) -> Response:
    rebuild_features(site, access)
    return redirect(request, project_path(access, "/data"), "The features are being rebuilt.")
