"""Signed-in browsers. The records table's TTL clears expired sessions away."""

import time

from msgspec import Struct

from ..install import Install
from ..store.records import Records
from . import users
from .secret import digest, new_secret

LIFETIME_SECONDS = 30 * 86400


class Session(Struct, frozen=True):
    user: str
    password_stamp: str
    expires: int


def records(install: Install) -> Records[Session]:
    return Records(install, "session", Session)


def start(install: Install, user: users.User) -> str:
    """The new session's secret."""
    secret = new_secret()
    keep(install, secret, user)
    return secret


def keep(install: Install, secret: str, user: users.User) -> None:
    """Tie a session to the user's present password."""
    expires = int(time.time()) + LIFETIME_SECONDS
    records(install).put(digest(secret), Session(user.id, user.password_stamp, expires))


def user_of(install: Install, secret: str) -> users.User | None:
    session = records(install).get(digest(secret))
    if session is None or session.expires <= time.time():
        return None
    user = users.records(install).get(session.user)
    return user if user and user.password_stamp == session.password_stamp else None


def end(install: Install, secret: str) -> None:
    if records(install).get(digest(secret)):
        records(install).delete(digest(secret))
