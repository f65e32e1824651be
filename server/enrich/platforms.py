"""Finds a host, an app or a campaign's source in the table of known platforms, `sources.toml`."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from msgspec import Struct, convert

from ..hit import Channel
from .memo import Memo
from .names import chinese

_TWIN = re.compile(r"^(?:www|m|wap)\.")
_ENDING = re.compile(r"\.(?:(?:com?|net|org|ne)\.[a-z]{2}|com|net|cat|[a-z]{2})$")
# Every company, school and carrier has a webmail of its own, and no table could list them.
_WEBMAIL = re.compile(r"(?:(?:web|e|light|ex)?mail(?:er|business)?|messagerie|owa)(?:[\d-][\w-]*)?\.[^.]+\.")
_ENGINE = re.compile(r"(?:[^.]+\.)?(?:search|suche|recherche)\.[^.]+\.")


class Platform(Struct, frozen=True, forbid_unknown_fields=True):
    """A row of the table, which explains the fields."""

    channel: Channel
    name: str
    hosts: str = ""
    apps: str = ""
    tags: str = ""
    words: str = ""
    charset: str = ""
    ads: str = ""


PLATFORMS = [
    convert({"channel": channel, "name": name, **row}, Platform)
    for channel, rows in tomllib.loads((files(__package__) / "sources.toml").read_text("utf-8")).items()
    for name, row in rows.items()
]
_BY_HOST = {host: platform for platform in PLATFORMS for host in platform.hosts.split()}
_BY_APP = {app: platform for platform in PLATFORMS for app in platform.apps.split()}
# Reversed, so that a name means its first row: `baidu` is the search engine, not its advertising network.
_BY_TAG = {
    tag.lower(): platform
    for platform in reversed(PLATFORMS)
    for tag in (platform.name, chinese(platform.name), *platform.tags.split())
}


def by_host(host: str) -> Platform:
    """A host that is not in the table is a source of its own."""
    return _platforms[host]


def by_app(package: str) -> Platform:
    return _BY_APP.get(package) or Platform("link", package)


def by_tag(tag: str) -> Platform | None:
    """The platform that a campaign's source names, by its name or its host."""
    tag = tag.lower()
    return _BY_TAG.get(tag) or (_listed(tag) if "." in tag else None)


def _listed(host: str) -> Platform | None:
    return next(filter(None, map(_BY_HOST.get, _patterns(host))), None)


def _patterns(host: str) -> Iterator[str]:
    """Every pattern that would match the host, the most specific first."""
    forms = [host, _ENDING.sub(".*", host)]
    yield from forms
    yield from (_TWIN.sub("", form) for form in forms)
    while forms[0]:
        yield from (f"*.{form}" for form in forms)
        forms = [form.partition(".")[2] for form in forms]


def _find(host: str) -> Platform:
    if platform := _listed(host):
        return platform
    name = host.removeprefix("www.")
    # Under .org, `mail.` is mostly a project's public list archive.
    if _WEBMAIL.match(name) and not name.endswith(".org"):
        return Platform("email", name)
    if _ENGINE.match(name):
        return Platform("search", name, words="q query")
    return Platform("link", name)


_platforms = Memo(_find, megabytes=2)
