"""Setting up, signing in and out, and changing one's password."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from ..accounts import sessions, setup, throttle, users
from .access import SESSION_COOKIE, session_secret
from .endpoint import Body, Call

BROWSER_COOKIE = "footfall_browser"
BROWSER_SECONDS = 365 * 86400

Typed = Annotated[str, Meta(max_length=users.MAX_PASSWORD)]


class SignedIn(Struct):
    id: str
    name: str
    admin: bool


class SessionState(Struct):
    user: SignedIn | None
    setup_needed: bool = False


class SignIn(Body):
    name: Typed
    password: Typed


class Setup(SignIn):
    code: Typed


class NewPassword(Body):
    current: Typed
    password: Typed


def show_session(call: Call) -> SessionState:
    """Who is signed in, and whether the install still waits for its first administrator."""
    secret = session_secret(call.request)
    if secret and (user := sessions.user_of(call.install, secret)):
        return _state(user)
    return SessionState(None, setup_needed=not users.administrators(call.install))


def set_up(call: Call, body: Setup) -> SessionState:
    """Make the first administrator with the code of the set-up link, and sign in."""
    user = setup.claim(call.install, body.code, body.name, body.password)
    if user is None:
        raise HTTPException(403, "This set-up link is wrong or used. `footfall serve` prints the right one.")
    return _start(call, user)


def sign_in(call: Call, body: SignIn) -> SessionState:
    """Sign in. The answer sets the session cookie."""
    user = _authenticate(call, body.name, body.password)
    if user is None:
        raise HTTPException(401, "Wrong name or password.")
    return _start(call, user)


def sign_out(call: Call) -> None:
    """End this session."""
    sessions.end(call.install, session_secret(call.request))
    _set_cookie(call, SESSION_COOKIE, "", 0)


def change_password(call: Call, body: NewPassword) -> None:
    """Change your password, which ends your other sessions."""
    if _authenticate(call, call.user.name, body.current) is None:
        raise HTTPException(403, "The current password is wrong.")
    keep_signed_in(call, users.change(call.install, call.user.id, password=body.password))


def keep_signed_in(call: Call, user: users.User) -> None:
    sessions.keep(call.install, session_secret(call.request), user)


def _authenticate(call: Call, name: str, password: str) -> users.User | None:
    proof = call.request.cookies.get(BROWSER_COOKIE, "")
    return throttle.authenticate(call.install, name, password, call.address, proof)


def _start(call: Call, user: users.User) -> SessionState:
    _set_cookie(call, SESSION_COOKIE, sessions.start(call.install, user), sessions.LIFETIME_SECONDS)
    _set_cookie(call, BROWSER_COOKIE, throttle.new_proof(user), BROWSER_SECONDS)
    return _state(user)


def _state(user: users.User) -> SessionState:
    return SessionState(SignedIn(user.id, user.name, user.admin))


def _set_cookie(call: Call, name: str, value: str, seconds: int) -> None:
    """Without a path a cookie belongs to the request's folder: the API, under whatever sub-path."""
    secure = call.request.headers.get("origin", call.base_url).startswith("https:")
    call.response.set_cookie(name, value, seconds, path=None, secure=secure, httponly=True, samesite="strict")
