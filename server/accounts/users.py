"""People who sign in, their passwords, and their roles on sites."""

import unicodedata
from collections.abc import Collection
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from msgspec import Struct, field
from msgspec.structs import replace

from ..install import Install
from ..store.records import Records
from .lock import exclusive
from .secret import digest, new_id

MAX_NAME = 100
MIN_PASSWORD = 8
MAX_PASSWORD = 1000

Role = Literal["owner", "viewer"]

_hasher = PasswordHasher()


class Rejected(Exception):
    """A change that cannot be made. The message says why, to the person who asked."""


class User(Struct, frozen=True, kw_only=True):
    id: str = field(default_factory=new_id)
    name: str
    password_hash: str
    admin: bool = False
    sites: dict[str, Role] = {}

    def role(self, site_id: str) -> Role | None:
        return "owner" if self.admin else self.sites.get(site_id)

    @property
    def password_stamp(self) -> str:
        """Changes whenever the password is set, which voids whatever was tied to the old one."""
        return digest(self.id + self.password_hash)


def records(install: Install) -> Records[User]:
    return Records(install, "user", User)


def folded(name: str) -> str:
    """Names that differ only in case or width (an input method's Ａｄｍｉｎ) are one name."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def named(install: Install, name: str) -> User | None:
    wanted = folded(name)
    return next((user for user in records(install).all().values() if folded(user.name) == wanted), None)


def administrators(install: Install) -> set[str]:
    return {user.id for user in records(install).all().values() if user.admin}


def has_password(user: User | None, password: str) -> bool:
    """Takes as long without a user as with one, so that timing tells no names."""
    if user is None:
        _hasher.hash(password)
        return False
    try:
        return _hasher.verify(user.password_hash, password)
    except VerifyMismatchError:
        return False


def add(
    install: Install,
    name: str,
    password: str,
    *,
    admin: bool = False,
    sites: dict[str, Role] | None = None,
    first: bool = False,
) -> User:
    """With `first`, only while there is no administrator."""
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise Rejected(f"A name has 1 to {MAX_NAME} printable characters.")
    require_sites(install, sites or ())
    user = User(name=name, password_hash=_hashed(password), admin=admin, sites=sites or {})
    with exclusive(install):
        if first and administrators(install):
            raise Rejected("Footfall has been set up already. Sign in instead.")
        if named(install, name):
            raise Rejected(f"The name {name} is taken.")
        records(install).put(user.id, user)
    return user


def change(
    install: Install,
    id: str,
    *,
    password: str | None = None,
    admin: bool | None = None,
    sites: dict[str, Role] | None = None,
) -> User:
    """Set what is given. A new password ends the user's sessions."""
    require_sites(install, sites or ())
    password_hash = None if password is None else _hashed(password)
    given = {"password_hash": password_hash, "admin": admin, "sites": sites}
    with exclusive(install):
        user = records(install).get(id)
        if user is None:
            raise Rejected("This user has been removed.")
        if admin is False:
            _require_another_administrator(install, id)
        user = replace(user, **{name: value for name, value in given.items() if value is not None})
        records(install).put(id, user)
    return user


def remove(install: Install, id: str) -> None:
    with exclusive(install):
        _require_another_administrator(install, id)
        records(install).delete(id)


def require_sites(install: Install, ids: Collection[str]) -> None:
    if ids and (unknown := set(ids) - install.sites.all().keys()):
        raise Rejected(f"There is no site with the id {min(unknown)}.")


def _require_another_administrator(install: Install, id: str) -> None:
    if administrators(install) == {id}:
        raise Rejected("This is the last administrator. Make another one first.")


def _hashed(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise Rejected(f"A password has {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    return _hasher.hash(password)
