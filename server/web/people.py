"""Administrators manage users."""

from collections.abc import Container

from msgspec import Struct
from starlette.exceptions import HTTPException

from ..accounts import saved_filters, tokens, users
from ..accounts.users import Role, User
from .endpoint import Body, Call
from .signin import Typed, keep_signed_in


class Account(Struct):
    id: str
    name: str
    admin: bool
    sites: dict[str, Role]


class NewUser(Body):
    name: Typed
    password: Typed
    admin: bool = False
    sites: dict[str, Role] = {}  # noqa: RUF012 (msgspec copies it)


class UserChange(Body):
    password: Typed | None = None
    admin: bool | None = None
    sites: dict[str, Role] | None = None


def list_users(call: Call) -> list[Account]:
    """List the users and their roles."""
    sites = call.install.sites.all()
    everyone = sorted(users.records(call.install).all().values(), key=lambda user: users.folded(user.name))
    return [_shown(user, sites) for user in everyone]


def add_user(call: Call, body: NewUser) -> Account:
    """Add a user."""
    user = users.add(call.install, body.name, body.password, admin=body.admin, sites=body.sites)
    return _shown(user, user.sites)


def change_user(call: Call, body: UserChange) -> Account:
    """Set a user's password or roles. `sites` replaces all of their roles."""
    user = users.change(call.install, _id(call), password=body.password, admin=body.admin, sites=body.sites)
    if user.id == call.user.id and body.password:
        keep_signed_in(call, user)
    return _shown(user, call.install.sites.all())


def remove_user(call: Call) -> None:
    """Remove a user, with their sessions and tokens."""
    id = _id(call)
    users.remove(call.install, id)
    theirs = {token.id for token in tokens.records(call.install).all().values() if token.user == id}
    tokens.revoke(call.install, theirs)
    saved_filters.delete_all(call.install, user_id=id)


def _id(call: Call) -> str:
    user = users.records(call.install).get(call.request.path_params["user"])
    if user is None:
        raise HTTPException(404, "There is no such user.")
    return user.id


def _shown(user: User, existing: Container[str]) -> Account:
    roles = {site: role for site, role in user.sites.items() if site in existing}
    return Account(user.id, user.name, user.admin, roles)
