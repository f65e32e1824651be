"""`footfall token`: API tokens."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..accounts.tokens import Scope


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command()
@click.option("--site", "sites", multiple=True, metavar="ID", help="Default: all sites, present and future.")
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    type=click.Choice(["read", "write", "manage"]),
    default=["read", "write"],
    help="read: reports. write: hits from servers. manage: settings, share links. Default: read, write.",
)
@click.option("--name", default="", help="What the token is for.")
def create(sites: tuple[str, ...], scopes: tuple[Scope, ...], name: str) -> None:
    """Print a new API token. It cannot be shown again."""
    from ..accounts import tokens
    from .user import accounts_opened

    with accounts_opened() as install:
        click.echo(tokens.create(install, name, sites=sites or None, scopes=scopes)[1])


@token.command("list")
def list_tokens() -> None:
    """List the tokens: id, day made, scopes, sites, user and name."""
    from ..accounts import tokens, users
    from ..app import opened

    with opened() as install:
        names = {id: user.name for id, user in users.records(install).all().items()}
        for each in tokens.records(install).all().values():
            sites = ",".join(each.sites or ["all"])
            user = names.get(each.user or "", "-")
            name = "".join(filter(str.isprintable, each.name))
            click.echo(f"{each.id}\t{each.created:%F}\t{','.join(each.scopes)}\t{sites}\t{user}\t{name}")


@token.command()
@click.argument("which", metavar="ID_OR_TOKEN")
def revoke(which: str) -> None:
    """Revoke a token, given its id or the token itself."""
    from ..accounts import tokens
    from ..app import opened

    with opened() as install:
        found = tokens.find(install, which)
        if not tokens.revoke(install, {found.id if found else which}):
            raise click.ClickException("There is no such token. `footfall token list` shows their ids.")
    click.echo("Revoked.")
