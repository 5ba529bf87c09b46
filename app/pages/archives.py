"""The admin's page for moving projects in and out, and for deleting."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from app.pages.access import Admin, MayExport, TheSite
from app.pages.rendering import redirect, render
from app.work import erasure
from app.work.archive import arrivals, packing
from app.work.people.accounts import list_accounts
from app.work.problems import Invalid
from app.work.projects import list_projects
from app.work.typed import Id

router = APIRouter()


@router.get("/archives")
def archives_page(request: Request, site: TheSite, admin: Admin) -> Response:
    return render(
        request,
        "archives/page.html",
        projects=[access.project for access in list_projects(site, admin)],
        others=[account for account in list_accounts(site) if account.id != admin.id],
    )


@router.get("/projects/{project_id}/archive")
def download_archive(site: TheSite, access: MayExport) -> Response:
    archive = packing.pack_project(site, access)
    return StreamingResponse(archive.chunks, media_type=archive.media_type, headers=archive.headers)


@router.post("/archives")
async def upload_archive(request: Request, site: TheSite, _: Admin) -> Response:
    async with request.form(max_files=1) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise Invalid("Choose an archive first.")
        arrival = await run_in_threadpool(arrivals.receive_archive, site, file.file)
    return render(request, "archives/arrival.html", arrival=arrival)


@router.get("/archives/{archive_id}")
def watch_archive(request: Request, site: TheSite, _: Admin, archive_id: Id) -> Response:
    return render(request, "archives/arrival.html", arrival=arrivals.get_arrival(site, archive_id))


@router.post("/projects/{project_id}/delete")
def delete_project(request: Request, site: TheSite, _: Admin, project_id: Id) -> Response:
    return _tell(request, "The project is deleted", erasure.delete_project(site, project_id))


@router.post("/erasures")
def erase_account(
    request: Request, site: TheSite, _: Admin, name: Annotated[str, Form()] = ""
) -> Response:
    return _tell(request, "The account's details are erased", erasure.erase_account(site, name))


def _tell(request: Request, outcome: str, wiping: erasure.Erasure) -> Response:
    ending = {
        "done": ".",
        "running": ". The disk is still being wiped.",
        "failed": f", but the disk could not be wiped. {wiping.error}",
    }
    return redirect(request, "/archives", outcome + ending[wiping.state])
