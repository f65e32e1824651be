"""Administrators say how a visitor's address is found behind a CDN."""

from msgspec import Struct

from ..accounts.lock import exclusive
from ..settings import Hops
from .endpoint import Body, Call


class Cdn(Struct):
    client_headers: bool
    hops: Hops


class CdnChange(Body):
    client_headers: bool | None = None
    hops: Hops | None = None


def show_cdn(call: Call) -> Cdn:
    """How visitors' addresses are found behind a CDN, on all sites."""
    settings = call.install.cdn()
    return Cdn(settings.client_headers, settings.hops)


def change_cdn(call: Call, body: CdnChange) -> Cdn:
    """Change the CDN settings that are given. Collectors follow within seconds."""
    with exclusive(call.install):
        before = call.install.cdn()
        client_headers = before.client_headers if body.client_headers is None else body.client_headers
        call.install.save_cdn(client_headers, before.hops if body.hops is None else body.hops)
    return show_cdn(call)
