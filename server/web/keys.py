"""Handing out and taking back API tokens and share links."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from ..accounts import shares, tokens, users
from ..accounts.tokens import Scope, Token
from .endpoint import Body, Call

Label = Annotated[str, Meta(max_length=200)]


class NewToken(Body):
    name: Label = ""
    sites: Annotated[list[str], Meta(min_length=1, max_length=10_000)] | None = None
    scopes: Annotated[tuple[Scope, ...], Meta(min_length=1, max_length=3)] = ("read",)


class ListedToken(Struct):
    id: str
    name: str
    sites: Annotated[tuple[str, ...] | None, Meta(description="null: every site that its user reaches.")]
    scopes: tuple[Scope, ...]
    created: datetime
    user: Annotated[str | None, Meta(description="Its user's name; null if made on the command line.")]


class MadeToken(ListedToken):
    token: Annotated[str, Meta(description="The secret. It is shown only this once.")]


class NewShare(Body):
    name: Label = ""


class ShareLink(Struct):
    id: str
    name: str
    created: datetime
    key: str
    url: str


def list_tokens(call: Call) -> list[ListedToken]:
    """List your tokens. Administrators see everyone's."""
    names: dict[str | None, str] = {id: user.name for id, user in users.records(call.install).all().items()}
    return [ListedToken(*_fields(token), names.get(token.user)) for token in _managed_tokens(call)]


def create_token(call: Call, body: NewToken) -> MadeToken:
    """Make an API token. It never reaches further than you do."""
    token, secret = tokens.create(
        call.install, body.name, sites=body.sites, scopes=body.scopes, user=call.user
    )
    return MadeToken(*_fields(token), call.user.name, secret)


def revoke_token(call: Call) -> None:
    """Revoke a token."""
    wanted = {call.request.path_params["token"]} & {token.id for token in _managed_tokens(call)}
    if not tokens.revoke(call.install, wanted):
        raise HTTPException(404, "You have no such token.")


def list_shares(call: Call) -> list[ShareLink]:
    """List the site's share links."""
    return [_link(call, share) for share in shares.of_site(call.install, call.site.id)]


def create_share(call: Call, body: NewShare) -> ShareLink:
    """Make a read-only link to the site's totals and lists."""
    return _link(call, shares.create(call.install, call.site.id, body.name))


def revoke_share(call: Call) -> None:
    """Revoke a share link."""
    for share in shares.of_site(call.install, call.site.id):
        if share.id == call.request.path_params["share"]:
            return shares.revoke(call.install, share)
    raise HTTPException(404, "The site has no such share link.")


def _managed_tokens(call: Call) -> list[Token]:
    everyones = tokens.records(call.install).all().values()
    return [token for token in everyones if call.user.admin or token.user == call.user.id]


def _fields(token: Token) -> tuple[str, str, Any, Any, datetime]:
    return token.id, token.name, token.sites, token.scopes, token.created


def _link(call: Call, share: shares.Share) -> ShareLink:
    return ShareLink(share.id, share.name, share.created, share.key, f"{call.base_url}/share/{share.key}")
