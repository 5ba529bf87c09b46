"""To the sign-on provider and back. Links start it, as a form may not lead to another site."""

from urllib.parse import parse_qsl, quote, unquote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.pages.access import TheSite
from app.pages.cookies import SIGN_ON_COOKIE, drop_cookie, keep_session, set_cookie
from app.pages.entry import onward_path
from app.pages.rendering import absolute_url, redirect
from app.work.people.sign_on import Provider, sign_on
from app.work.problems import NotFound

router = APIRouter()

RETURN_PATH = "/sign-on/callback"
PATIENCE_SECONDS = 600
MAX_NEXT_LENGTH = 500  # It must fit the cookie.


@router.get("/sign-on")
def begin_sign_on(request: Request, next: str = "") -> Response:
    provider = _provider(request)
    from app.work.people import openid

    url, kept = openid.begin(provider, absolute_url(request, RETURN_PATH))
    kept["next"] = next if len(quote(next)) <= MAX_NEXT_LENGTH else ""
    response = RedirectResponse(url, 303)
    set_cookie(request, response, SIGN_ON_COOKIE, quote(urlencode(kept), ""), PATIENCE_SECONDS)
    return response


@router.get(RETURN_PATH)
def finish_sign_on(request: Request, site: TheSite) -> Response:
    provider = _provider(request)
    from app.work.people import openid

    kept = dict(parse_qsl(unquote(request.cookies.get(SIGN_ON_COOKIE, ""))))
    vouched = openid.finish(
        provider, absolute_url(request, RETURN_PATH), kept, request.query_params
    )
    secret = sign_on(site, provider, vouched)
    response = redirect(request, onward_path(kept.get("next", "")))
    drop_cookie(request, response, SIGN_ON_COOKIE)
    return keep_session(request, response, secret)


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.provider
    if provider is None:
        raise NotFound("Single sign-on is not set up here.")
    return provider
