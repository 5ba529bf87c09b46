"""Accounts, invitations and tokens."""

from fastapi import APIRouter, Request
from pydantic import Field

from app.api.access import Admin, Anyone, TheSite
from app.api.shapes import In, Out
from app.work.people import accounts, links, sign_in, tokens
from app.work.people.permissions import Role
from app.work.typed import Id

router = APIRouter(tags=["accounts"])


class AccountOut(Out):
    name: str
    is_admin: bool
    is_disabled: bool


class AccountChange(In):
    is_admin: bool | None = None
    is_disabled: bool | None = None


class PasswordChange(In):
    current: str
    new: str


class NewToken(In):
    name: str = Field(examples=["Nightly training job"])
    read_only: bool = Field(False, description="It can then only GET, and predict.")


class TokenOut(Out):
    id: int
    token: str = Field(description="Shown only now.")


class NewInvitation(In):
    project_id: Id | None = Field(None, description="A project that the new account joins.")
    role: Role = "annotator"
    is_admin: bool = False


class LinkOut(Out):
    url: str = Field(description="It works once, for a week.")


@router.get("/me")
def whoami(account: Anyone) -> AccountOut:
    return AccountOut.model_validate(account)


@router.put("/me/password", status_code=204, responses={429: {"description": "Too many tries"}})
def change_password(site: TheSite, account: Anyone, request: Request, body: PasswordChange) -> None:
    address = request.client.host if request.client else ""
    sign_in.change_password(site, account, body.current, body.new, address)


@router.get("/me/tokens")
def list_tokens(site: TheSite, account: Anyone) -> list[tokens.Token]:
    return tokens.list_tokens(site, account)


@router.post("/me/tokens", status_code=201)
def create_token(site: TheSite, account: Anyone, body: NewToken) -> TokenOut:
    token, secret = tokens.create_token(site, account, body.name, read_only=body.read_only)
    return TokenOut(id=token.id, token=secret)


@router.delete("/me/tokens/{token_id}", status_code=204)
def revoke_token(site: TheSite, account: Anyone, token_id: Id) -> None:
    tokens.revoke_token(site, account, token_id)


@router.get("/accounts")
def list_accounts(site: TheSite, _: Admin) -> list[AccountOut]:
    return [AccountOut.model_validate(account) for account in accounts.list_accounts(site)]


@router.patch("/accounts/{name}")
def update_account(site: TheSite, _: Admin, name: str, body: AccountChange) -> AccountOut:
    return AccountOut.model_validate(accounts.update_account(site, name, **body.given()))


@router.post("/accounts/{name}/reset", status_code=201)
def create_reset_link(site: TheSite, _: Admin, request: Request, name: str) -> LinkOut:
    """A link with which the account's owner sets a new password."""
    return _link(request, links.create_reset_link(site, name))


@router.get("/invitations")
def list_invitations(site: TheSite, _: Admin) -> list[links.Link]:
    return links.list_invitations(site)


@router.post("/invitations", status_code=201)
def create_invitation(site: TheSite, _: Admin, request: Request, body: NewInvitation) -> LinkOut:
    secret = links.create_invitation(site, body.project_id, body.role, is_admin=body.is_admin)
    return _link(request, secret)


@router.delete("/invitations/{link_id}", status_code=204)
def revoke_invitation(site: TheSite, _: Admin, link_id: Id) -> None:
    links.revoke_invitation(site, link_id)


def _link(request: Request, secret: str) -> LinkOut:
    return LinkOut(url=str(request.base_url).rstrip("/") + links.link_path(secret))
