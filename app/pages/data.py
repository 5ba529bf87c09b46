"""The Data page: files on their way in, what the model made of them, and downloads."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from app.formats import EXPORT_FORMATS, MAX_UPLOAD_BYTES
from app.pages.access import MayExport, MayManage, TheSite
from app.pages.rendering import project_path, redirect, render
from app.work import exports, prediction
from app.work.corpus import removal, uploads
from app.work.corpus.builds import feature_status
from app.work.people.permissions import Access, Action, authorize
from app.work.problems import Invalid
from app.work.site import Site
from app.work.typed import Id

router = APIRouter(prefix="/projects/{project_id}/data")


@router.get("")
def data_page(
    request: Request,
    site: TheSite,
    access: MayManage,
    cursor: Id | None = None,
    removing: Id | None = None,
) -> Response:
    return render(
        request,
        "data/page.html",
        formats=EXPORT_FORMATS,
        max_bytes=MAX_UPLOAD_BYTES,
        **_state(site, access, cursor, removing),
    )


@router.get("/state")
def data_state(
    request: Request,
    site: TheSite,
    access: MayManage,
    cursor: Id | None = None,
    removing: Id | None = None,
) -> Response:
    return render(request, "data/state.html", **_state(site, access, cursor, removing))


@router.post("/uploads")
async def upload(request: Request, site: TheSite, access: MayManage) -> Response:
    # Read here, as FastAPI would take in the whole file before asking who sent it.
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise Invalid("Choose a file to upload.")
        draft = await run_in_threadpool(
            uploads.receive_upload, site, access, file.file, file.filename or ""
        )
    return redirect(request, project_path(access, f"/data/{draft.id}/preview"))


@router.post("/{import_id}/cancel")
def cancel(request: Request, site: TheSite, access: MayManage, import_id: Id) -> Response:
    uploads.cancel_import(site, access, import_id)
    return redirect(request, project_path(access, "/data"))


@router.post("/{import_id}/skip-bad-rows")
def skip_bad_rows(request: Request, site: TheSite, access: MayManage, import_id: Id) -> Response:
    uploads.restart_skipping_bad_rows(site, access, import_id)
    return redirect(request, project_path(access, "/data"))


@router.post("/{import_id}/remove")
def remove(request: Request, site: TheSite, access: MayManage, import_id: Id) -> Response:
    removal.remove_import(site, access, import_id)
    return redirect(request, project_path(access, f"/data?removing={import_id}"))


@router.get("/download")
def download(
    site: TheSite,
    access: MayExport,
    format: str = "jsonl",
    scope: exports.Scope = "labeled",
    soft_labels: bool = False,
) -> Response:
    export = exports.export_project(site, access, format, scope, soft_labels=soft_labels)
    return StreamingResponse(export.chunks, media_type=export.media_type, headers=export.headers)


@router.get("/model")
def download_model(site: TheSite, access: MayExport) -> Response:
    model = prediction.download_model(site, access)
    return StreamingResponse(model.chunks, media_type=model.media_type, headers=model.headers)


def _state(site: Site, access: Access, cursor: int | None, removing: int | None) -> dict[str, Any]:
    imports = uploads.list_imports(site, access, cursor)
    features = feature_status(site, access.project.id)
    is_working = features.state == "building" or any(
        entry.state == "running" or (entry.state == "done" and entry.id == removing)
        for entry in imports.items
    )
    asked = {"cursor": cursor, "removing": removing}
    current = authorize(site, access.account, access.project.id, Action.MANAGE).project
    return {
        "imports": imports,
        "features": features,
        "removing": removing,
        "query": urlencode({name: value for name, value in asked.items() if value}),
        "is_working": is_working,
        "can_skip": {e.id for e in imports.items if uploads.can_skip_bad_rows(site, access, e)},
        # Read after the imports, so that one that has just ended is in the counts.
        "project": current,
    }
