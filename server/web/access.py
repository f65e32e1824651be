"""Who is calling, and whether an endpoint is open to them."""

from enum import Enum

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ..accounts import sessions, shares
from ..accounts.caller import Caller, with_token
from ..install import Install

SESSION_COOKIE = "footfall_session"
CSRF_HEADER = "X-Footfall-CSRF"


class Access(Enum):
    """Each value ends the sentence "This is open to …", in refusals and in the OpenAPI description."""

    ANYONE = "anyone"
    USER = "signed-in users"
    ADMIN = "signed-in administrators"
    READER = "signed-in users, and tokens with the read scope"
    SITE_MAKER = "administrators, and tokens with the manage scope for all sites"
    SHARE = "share links"
    GUEST = "the site's viewers and owners, its share links, and tokens with the read scope for it"
    VIEWER = "the site's viewers and owners, and tokens with the read scope for it"
    OWNER = "the site's owners, and tokens with the manage scope for it"
    OWNER_IN_PERSON = "the site's signed-in owners"

    def admits(self, caller: Caller, site_id: str) -> bool:
        role = caller.role(site_id)
        return {
            Access.ANYONE: True,
            Access.USER: caller.person is not None,
            Access.ADMIN: caller.person is not None and caller.person.admin,
            Access.READER: "read" in caller.token.scopes if caller.token else caller.user is not None,
            Access.SITE_MAKER: caller.owns_every_site(),
            Access.SHARE: caller.share is not None,
            Access.GUEST: role is not None or (caller.share is not None and caller.share.site == site_id),
            Access.VIEWER: role is not None,
            Access.OWNER: role == "owner",
            Access.OWNER_IN_PERSON: role == "owner" and caller.person is not None,
        }[self]


def admit(install: Install, request: Request, access: Access) -> Caller:
    """The caller, if they may go on. The refusal is the same whether or not the site exists."""
    if access is Access.ANYONE:
        return Caller()
    caller = _identify(install, request)
    if caller == Caller():
        message = "Sign in, or send a valid token or share key in the Authorization header."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    if not access.admits(caller, request.path_params.get("site", "")):
        raise HTTPException(403, f"This is open only to {access.value}.")
    return caller


def _identify(install: Install, request: Request) -> Caller:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return with_token(install, secret.strip())
    if scheme.lower() == "share":
        return Caller(share=shares.find(install, secret.strip()))
    # Any other scheme, such as Basic, is meant for a proxy in front of us.
    if secret := session_secret(request):
        return Caller(user=sessions.user_of(install, secret))
    return Caller()


def session_secret(request: Request) -> str:
    """Browsers attach the cookie to any page's request, but only our own pages can add a header."""
    secret = request.cookies.get(SESSION_COOKIE, "")
    if secret and request.method not in ("GET", "HEAD") and CSRF_HEADER not in request.headers:
        raise HTTPException(403, f"A change made with the session cookie needs the header {CSRF_HEADER}: 1.")
    return secret
