"""`footfall user`: the people who sign in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..accounts.users import Role
    from ..install import Install


@contextmanager
def accounts_opened() -> Iterator[Install]:
    from ..accounts.users import Rejected
    from ..app import opened

    try:
        with opened() as install:
            yield install
    except Rejected as error:
        raise click.ClickException(str(error)) from None


@click.group()
def user() -> None:
    """Add and list users, and reset passwords."""


@user.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Owns every site, and manages users.")
@click.option("--owner", multiple=True, metavar="ID", help="A site to read and manage.")
@click.option("--viewer", multiple=True, metavar="ID", help="A site to read.")
def add(name: str, admin: bool, owner: tuple[str, ...], viewer: tuple[str, ...]) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from ..accounts import users

    roles: dict[str, Role] = {**dict.fromkeys(viewer, "viewer"), **dict.fromkeys(owner, "owner")}
    secret = _new_password()
    with accounts_opened() as install:
        click.echo(f"Added {users.add(install, name, secret, admin=admin, sites=roles).name}.")


@user.command()
@click.argument("name")
def password(name: str) -> None:
    """Set a user's password and end their sessions. It is asked for, or read from standard input."""
    from ..accounts import users

    with accounts_opened() as install:
        found = users.named(install, name)
        if found is None:
            raise click.ClickException(f"There is no user named {name}. `footfall user list` shows them.")
        users.change(install, found.id, password=_new_password())
    click.echo(f"Set the password of {found.name}.")


@user.command("list")
def list_users() -> None:
    """List the users and their roles."""
    from ..accounts import users

    with accounts_opened() as install:
        sites = install.sites.all()
        for each in users.records(install).all().values():
            roles = ", ".join(f"{role} of {site}" for site, role in each.sites.items() if site in sites)
            click.echo(f"{each.name}\t{'administrator' if each.admin else roles or 'no sites'}")


def _new_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
