"""The list of projects, and making one."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.pages.access import Admin, Anyone, MayView, TheSite
from app.pages.rendering import project_path, redirect, render
from app.work.demo import DEMO_NOTICE, create_demo
from app.work.people.permissions import Action
from app.work.projects import create_project, list_projects

router = APIRouter()


@router.get("/projects")
def project_list(request: Request, site: TheSite, account: Anyone) -> Response:
    listed = list_projects(site, account)
    return render(request, "projects/list.html", listed=listed, demo_notice=DEMO_NOTICE)


@router.post("/projects")
def new_project(
    request: Request, site: TheSite, admin: Admin, name: Annotated[str, Form()] = ""
) -> Response:
    return redirect(request, f"/projects/{create_project(site, name).id}/data")


@router.post("/demo")
def open_demo(request: Request, site: TheSite, admin: Admin) -> Response:
    return redirect(request, f"/projects/{create_demo(site, admin).id}/label", DEMO_NOTICE)


@router.get("/projects/{project_id}")
def open_project(request: Request, access: MayView) -> Response:
    needs_data = not access.project.document_count and access.may(Action.MANAGE)
    return redirect(request, project_path(access, "/data" if needs_data else "/label"))
