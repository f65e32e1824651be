"""API tokens: scoped, revocable, and stored only as hashes."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, field

from ..install import Install
from ..store.records import Records
from . import users
from .secret import digest, new_id, new_secret

Scope = Literal["read", "write", "manage"]  # reports; hits from servers; settings and share links


class Token(Struct, frozen=True, kw_only=True):
    id: str = field(default_factory=new_id)
    name: str
    user: str | None  # None: made on the command line, and limited by nobody's roles
    sites: tuple[str, ...] | None  # None: every site, present and future
    scopes: tuple[Scope, ...]
    created: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))


def records(install: Install) -> Records[Token]:
    return Records(install, "token", Token)


def create(
    install: Install,
    name: str = "",
    *,
    sites: Iterable[str] | None = None,
    scopes: Iterable[Scope] = ("read", "write"),
    user: users.User | None = None,
) -> tuple[Token, str]:
    """The token and its secret, which cannot be had again."""
    scopes = set(scopes)
    if "manage" in scopes:
        scopes.add("read")  # whoever can make a share link can read
    token = Token(
        name=name,
        user=user.id if user else None,
        sites=None if sites is None else tuple(sorted(set(sites))),
        scopes=tuple(sorted(scopes)),
    )
    if user:
        _require_reach(user, token)
    users.require_sites(install, token.sites or ())
    secret = "footfall_" + new_secret()  # the prefix lets secret scanners find one that has leaked
    records(install).put(digest(secret), token)
    return token, secret


def find(install: Install, secret: str) -> Token | None:
    return records(install).get(digest(secret))


def revoke(install: Install, ids: set[str]) -> set[str]:
    """The ids that were found."""
    found = {key: token.id for key, token in records(install).all().items() if token.id in ids}
    for key in found:
        records(install).delete(key)
    return set(found.values())


def _require_reach(user: users.User, token: Token) -> None:
    for site in token.sites or ():
        if user.role(site) is None:
            raise users.Rejected(f"You have no site with the id {site}.")
        if token.scopes != ("read",) and user.role(site) != "owner":
            raise users.Rejected(
                f"Only an owner of the site {site} can make a token that does more than read."
            )
