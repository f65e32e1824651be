"""Which stored paths are one page to counters, goals and rules: `/a`, `/a/` and `/a/index.html`."""

import re

from .memo import Memo
from .url import split_path

INDEX_FILES = (
    *(f"index.{kind}" for kind in ("html", "htm", "shtml", "php", "asp", "aspx", "jsp")),
    *("default.html", "default.htm", "default.asp", "default.aspx", "Default.aspx"),
)
ENDINGS = (*(f"/{name}" for name in INDEX_FILES), "/", "")  # of a path, before its query and its route

# Each replaces its first match. ClickHouse reads them as Python does.
REWRITES = (
    (rf"(?:{'|'.join(map(re.escape, ENDINGS))})([?#]|$)", r"/\1"),  # the path ends in a slash
    (r"(#[^?]*?)/?(\?|$)", r"\1/\2"),  # and so does the route
)
_REWRITES = [(re.compile(regex), replacement) for regex, replacement in REWRITES]


def page_key(path: str) -> str:
    """The same text for every spelling of a page: `/a/?id=1#/b/` for `/a/index.php?id=1#/b`."""
    return _keys[path]


def _rewrite(path: str) -> str:
    for regex, replacement in _REWRITES:
        path = regex.sub(replacement, path, count=1)
    return path


_keys = Memo(_rewrite, megabytes=12)


def pattern_key(pattern: str) -> str | None:
    """What `page_key` is to a path, for a pattern in which `*` is any text.

    None for a pattern such as `*/index.php`: it is about a spelling, and as a key would match every page.
    """
    parts = re.split(r"([?#])", pattern)
    key_parts = re.split(r"([?#])", page_key(pattern))
    # A star at the end of the path or the route covers the slash already.
    key = "".join(part if part.endswith("*") else new for part, new in zip(parts, key_parts, strict=True))
    return None if "*" in key and not key.strip("*/") else key


def around_ending(key: str) -> list[tuple[str, str]]:
    """Every spelling of the page is one of these pairs, with one of ENDINGS between its halves."""
    path, _, _ = split_path(key)
    rest = key.removeprefix(path)
    without_slash = re.sub(r"(#[^?]*)/(\?|$)", r"\1\2", rest, count=1)
    return [(path.removesuffix("/"), each) for each in {rest, without_slash}]
