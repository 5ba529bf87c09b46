"""Webhooks and their delivery logs. For admins."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response

from app.pages.access import Admin, TheSite
from app.pages.entry import Typed
from app.pages.rendering import redirect, render
from app.work.people.accounts import Account
from app.work.projects import list_projects
from app.work.site import Site
from app.work.typed import Id
from app.work.webhooks import hooks
from app.work.webhooks.events import TITLES, Kind

router = APIRouter(prefix="/webhooks")


@router.get("")
def webhooks_page(request: Request, site: TheSite, admin: Admin) -> Response:
    return render(request, "webhooks/index.html", secret=None, **_listing(site, admin))


@router.post("")
def add_webhook(
    request: Request,
    site: TheSite,
    admin: Admin,
    project_id: Annotated[Id, Form()],
    url: Typed = "",
    events: Annotated[list[Kind] | None, Form()] = None,
) -> Response:
    _, secret = hooks.add_webhook(site, project_id, url, events or [])
    return render(request, "webhooks/list.html", secret=secret, **_listing(site, admin))


@router.get("/{webhook_id}")
def deliveries_page(
    request: Request,
    site: TheSite,
    _: Admin,
    webhook_id: Id,
    cursor: Annotated[Id | None, Query()] = None,
) -> Response:
    return render(
        request,
        "webhooks/deliveries.html",
        webhook=hooks.get_webhook(site, webhook_id),
        deliveries=hooks.list_deliveries(site, webhook_id, cursor),
        titles=TITLES,
    )


@router.post("/{webhook_id}/retry")
def retry_webhook(request: Request, site: TheSite, _: Admin, webhook_id: Id) -> Response:
    hooks.retry_webhook(site, webhook_id)
    return redirect(request, f"/webhooks/{webhook_id}", "Trying again.")


@router.post("/{webhook_id}/remove")
def remove_webhook(request: Request, site: TheSite, _: Admin, webhook_id: Id) -> Response:
    hooks.remove_webhook(site, webhook_id)
    return redirect(request, "/webhooks", "The webhook is removed.")


def _listing(site: Site, admin: Account) -> dict[str, Any]:
    return {
        "webhooks": hooks.list_webhooks(site),
        "projects": [(a.project.id, a.project.name) for a in list_projects(site, admin)],
        "titles": TITLES,
    }
