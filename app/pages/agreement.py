"""How far the team agrees, and the reliabilities that follow from it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.pages.access import MayManage, MayReview, TheSite
from app.pages.entry import Typed
from app.pages.rendering import project_path, redirect, render
from app.work.agreement import PRIOR_COMPARISONS, measure_agreement
from app.work.classes.listing import classes_by_name
from app.work.people.members import list_members, put_member

router = APIRouter(prefix="/projects/{project_id}/agreement")


@router.get("")
def agreement_page(request: Request, site: TheSite, access: MayReview) -> Response:
    return render(
        request,
        "team/agreement.html",
        report=measure_agreement(site, access),
        classes=classes_by_name(site, access),
        team={access.account.name, *(member.name for member in list_members(site, access))},
        needed=PRIOR_COMPARISONS,
    )


@router.post("/accept")
def accept_reliability(
    request: Request,
    site: TheSite,
    access: MayManage,
    name: Typed,
    reliability: Annotated[float, Form()],
) -> Response:
    member = put_member(site, access, name, reliability=reliability)
    notice = f"The answers of {member.name} now count with reliability {reliability:g}."
    return redirect(request, project_path(access, "/agreement"), notice)
