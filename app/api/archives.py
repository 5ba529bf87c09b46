"""Moving whole projects in and out, and deleting for good."""

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app.api.access import Admin, MayExport, TheSite
from app.api.files import read_upload, upload_schema
from app.api.shapes import In
from app.work import erasure
from app.work.archive import arrivals, packing
from app.work.typed import Id

router = APIRouter(tags=["archives and deleting"])


class ArchiveUpload(In):
    pass


@router.get(
    "/projects/{project_id}/archive",
    response_class=StreamingResponse,
    responses={200: {"description": "A zip.", "content": {"application/zip": {}}}},
)
def download_archive(site: TheSite, access: MayExport) -> StreamingResponse:
    """The project with its history, for `POST /archives`. It holds no password or token."""
    archive = packing.pack_project(site, access)
    return StreamingResponse(archive.chunks, media_type=archive.media_type, headers=archive.headers)


@router.post("/archives", status_code=202, openapi_extra=upload_schema(ArchiveUpload))
async def upload_archive(site: TheSite, _: Admin, request: Request) -> arrivals.Arrival:
    """Make a new project from an archive. People are matched by name, and keep their roles."""
    async with read_upload(request, ArchiveUpload) as (file, _fields):
        return await run_in_threadpool(arrivals.receive_archive, site, file.file)


@router.get("/archives/{archive_id}")
def get_archive(site: TheSite, _: Admin, archive_id: Id) -> arrivals.Arrival:
    return arrivals.get_arrival(site, archive_id)


@router.delete("/projects/{project_id}", status_code=202)
def delete_project(site: TheSite, _: Admin, project_id: Id) -> erasure.Erasure:
    """It is gone at once. `state` says whether its traces are wiped from the disk yet."""
    return erasure.delete_project(site, project_id)


@router.delete("/accounts/{name}", status_code=202)
def erase_account(site: TheSite, _: Admin, name: str) -> erasure.Erasure:
    """Erase the name and every way to sign in. Answers and notes stay, under an anonymous name."""
    return erasure.erase_account(site, name)


@router.get("/erasures/{erasure_id}")
def get_erasure(site: TheSite, _: Admin, erasure_id: Id) -> erasure.Erasure:
    return erasure.get_erasure(site, erasure_id)
