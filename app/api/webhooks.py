"""Webhooks, and the log of their deliveries."""

from fastapi import APIRouter
from pydantic import Field

from app.api.access import Admin, TheSite
from app.api.shapes import Cursor, In, Limit, Out, PageOut
from app.work.paging import PAGE_SIZE
from app.work.typed import Id
from app.work.webhooks import hooks
from app.work.webhooks.events import TITLES, Kind

router = APIRouter(prefix="/webhooks", tags=["webhooks"])


class NewWebhook(In):
    project_id: Id
    url: str = Field(description="It gets a signed POST for each event.")
    events: list[Kind] = Field(list(TITLES))


class WebhookSecret(Out):
    id: int
    secret: str = Field(description="It signs the deliveries. Shown only now.")


@router.post("", status_code=201)
def add_webhook(site: TheSite, _: Admin, body: NewWebhook) -> WebhookSecret:
    """A private address is refused unless `FIRSTHIT_WEBHOOK_NETWORKS` allows it."""
    webhook, secret = hooks.add_webhook(site, body.project_id, body.url, body.events)
    return WebhookSecret(id=webhook.id, secret=secret)


@router.get("")
def list_webhooks(site: TheSite, _: Admin) -> list[hooks.Webhook]:
    return hooks.list_webhooks(site)


@router.delete("/{webhook_id}", status_code=204)
def remove_webhook(site: TheSite, _: Admin, webhook_id: Id) -> None:
    hooks.remove_webhook(site, webhook_id)


@router.get("/{webhook_id}/deliveries")
def list_deliveries(
    site: TheSite, _: Admin, webhook_id: Id, cursor: Cursor = None, limit: Limit = PAGE_SIZE
) -> PageOut[hooks.Delivery]:
    """Newest first."""
    page = hooks.list_deliveries(site, webhook_id, cursor, limit)
    return PageOut(items=page.items, next=page.next)


@router.post("/{webhook_id}/retry", status_code=204)
def retry_webhook(site: TheSite, _: Admin, webhook_id: Id) -> None:
    """End the wait for the next attempt, and queue the failed deliveries again."""
    hooks.retry_webhook(site, webhook_id)
