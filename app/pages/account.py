"""A person's own password and API tokens."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.pages.access import Anyone, TheSite
from app.pages.cookies import keep_session
from app.pages.entry import Typed
from app.pages.rendering import redirect, render
from app.work.people import sign_in, tokens
from app.work.people.accounts import MIN_PASSWORD_LENGTH
from app.work.typed import Id

router = APIRouter(prefix="/account")


@router.get("")
def account_page(request: Request, site: TheSite, account: Anyone) -> Response:
    own = tokens.list_tokens(site, account)
    return render(
        request, "people/account.html", tokens=own, secret=None, shortest=MIN_PASSWORD_LENGTH
    )


@router.post("/password")
def change_password(
    request: Request, site: TheSite, account: Anyone, current: Typed = "", new: Typed = ""
) -> Response:
    address = request.client.host if request.client else ""
    sign_in.change_password(site, account, current, new, address)
    done = redirect(request, "/account", "Password changed. You are signed out everywhere else.")
    return keep_session(request, done, tokens.start_session(site, account))


@router.post("/tokens")
def create_token(
    request: Request,
    site: TheSite,
    account: Anyone,
    name: Typed = "",
    read_only: Annotated[bool, Form()] = False,
) -> Response:
    _, secret = tokens.create_token(site, account, name, read_only=read_only)
    own = tokens.list_tokens(site, account)
    return render(request, "people/tokens.html", tokens=own, secret=secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(request: Request, site: TheSite, account: Anyone, token_id: Id) -> Response:
    tokens.revoke_token(site, account, token_id)
    return redirect(request, "/account", "The token no longer works.")
