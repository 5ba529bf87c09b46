"""A project's team."""

from fastapi import APIRouter
from pydantic import Field

from app.api.access import MayManage, MayReview, TheSite
from app.api.shapes import In
from app.work import agreement
from app.work.people import members
from app.work.people.permissions import Role

router = APIRouter(prefix="/projects/{project_id}", tags=["team"])


class MemberChange(In):
    role: Role | None = None
    reliability: float | None = Field(None, description="Above 0 and below 1.", examples=[0.95])


@router.get("/members")
def list_members(site: TheSite, access: MayManage) -> list[members.Member]:
    return members.list_members(site, access)


@router.put("/members/{name}")
def put_member(site: TheSite, access: MayManage, name: str, body: MemberChange) -> members.Member:
    """Add or change a member. What is not given stays; a new one is an annotator."""
    return members.put_member(site, access, name, body.role, body.reliability)


@router.delete("/members/{name}", status_code=204)
def remove_member(site: TheSite, access: MayManage, name: str) -> None:
    """Their answers stay."""
    members.remove_member(site, access, name)


@router.get("/agreement")
def measure_agreement(site: TheSite, access: MayReview) -> agreement.Agreement:
    return agreement.measure_agreement(site, access)
