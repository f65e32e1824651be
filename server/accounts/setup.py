"""Claiming a fresh install: only someone who can read the server's output can."""

import time

from msgspec import Struct

from ..install import Install
from ..store.records import Records
from . import users
from .secret import digest, new_secret


class _Code(Struct):
    created: int


def _records(install: Install) -> Records[_Code]:
    return Records(install, "setup", _Code)


def setup_code(install: Install) -> str | None:
    """A code for the set-up link, or None once there is an administrator.

    Each node prints a code of its own. All of them hold until one is used.
    """
    if users.administrators(install):
        return None
    code = new_secret()
    _records(install).put(digest(code), _Code(int(time.time())))
    return code


def claim(install: Install, code: str, name: str, password: str) -> users.User | None:
    """The first administrator, or None if the code is not one of ours."""
    codes = _records(install)
    if codes.get(digest(code.strip())) is None:
        return None
    user = users.add(install, name, password, admin=True, first=True)
    for id in codes.all():
        codes.delete(id)
    return user
