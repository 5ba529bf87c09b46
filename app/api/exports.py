"""Pulling results out."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from app.api.access import MayExport, TheSite
from app.formats import EXPORT_FORMATS
from app.work import exports

router = APIRouter(prefix="/projects/{project_id}", tags=["exports"])


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={
        200: {
            "description": "A stream, with the headers `X-Revision` and `X-Epoch`.",
            "content": {format.media_type: {} for format in EXPORT_FORMATS.values()},
        }
    },
)
def export_project(
    site: TheSite,
    access: MayExport,
    format: Annotated[str, Query(json_schema_extra={"enum": list(EXPORT_FORMATS)})] = "jsonl",
    scope: exports.Scope = "labeled",
    since: Annotated[int | None, Query(ge=0, description="An earlier `X-Revision`.")] = None,
    epoch: Annotated[str | None, Query(description="The `X-Epoch` that came with it.")] = None,
    soft_labels: Annotated[bool, Query(description="Add pignistic probabilities.")] = False,
) -> StreamingResponse:
    export = exports.export_project(
        site, access, format, scope, since, epoch, soft_labels=soft_labels
    )
    return StreamingResponse(export.chunks, media_type=export.media_type, headers=export.headers)
