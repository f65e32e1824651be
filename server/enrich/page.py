"""The one canonical form of a page: readable, and without what does not name it."""

import re
from urllib.parse import quote

from msgspec import Struct

from .campaign import Campaign, read_campaign
from .memo import Memo
from .text import clean, masked
from .url import LONGEST_URL, decode, pairs, split_path, split_url

LONGEST_PATH = 1000
MOST_RUNS = 200  # of escapes, between plain characters; each takes a call to decode

# How WordPress, Discuz!, DedeCMS, Empire CMS, MediaWiki, Joomla, OpenCart and hand-made sites name a page.
PAGE_PARAMETERS = frozenset(
    {
        *("id", "p", "page", "paged", "page_id", "pageid", "post", "post_id", "post_type", "title", "tag"),
        *("aid", "article", "article_id", "articleid", "newsid", "news_id", "tid", "fid", "topic", "mod"),
        *("cat", "catid", "cat_id", "cate", "category", "category_id", "classid", "typeid"),
        *("product", "product_id", "productid", "goods_id", "item_id", "itemid", "option", "view", "route"),
    }
)
# How ThinkPHP, Yii, Drupal, Phalcon and MacCMS name one. Other sites search with these, so it takes a route.
ROUTE_PARAMETERS = frozenset({"s", "r", "q", "m", "_url", "path"})

_ROUTE = re.compile(r"/[^/\s]\S*|[a-z][\w-]*(?:(?:/[\w.-]+)+/?|\.html?)", re.ASCII)
_ESCAPES = re.compile(r"(?:%[0-9a-fA-F]{2})+")
# A stray `%` that would read as an escape once the characters after it are decoded.
_STRAY = re.compile(r"%(?![0-9a-fA-F]{2})(?=(?:[0-9a-fA-F]|%3[0-9]|%[46][1-6]){2})")
_INVISIBLE = r"\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff"
_STAYS_ESCAPED_IN_PATH = re.compile(rf"[%/?#\\{_INVISIBLE}]")
_STAYS_ESCAPED_IN_VALUE = re.compile(rf"[%&+#{_INVISIBLE}]")
_SESSION = re.compile(
    r"(?:[;&/]|%3F|%23)[\w.-]{0,20}(?:token|sess(?:ion)?_?id|session|passw(?:or)?d|secret|email)=[^/]*"
    r"|[;&](?:sid|key|code)=[^/]*"
    r"|/\((?:[a-z]\([\w-]+\))+\)(?=/)",  # ASP.NET's cookieless session
    re.IGNORECASE | re.ASCII,
)
_NESTED_PARAMETER = re.compile(r"[;?]|%2[36]")
_PATH_AS_QUERY = re.compile(r"[\w/-]{1,100}(?:/|\.html?)", re.ASCII)  # PbootCMS and AspCms: `/?news/12.html`


class Page(Struct, frozen=True, gc=False):
    host: str
    path: str
    campaign: Campaign | None = None


class Naming(Struct, frozen=True):
    """The rules of this module, as `counter.js` needs them to leave out what does not name a page."""

    parameters: list[str]
    route_parameters: list[str]
    route: str  # these three are regular expressions, which JavaScript must be able to read too
    path_as_query: str
    session: str


def naming(keep: tuple[str, ...]) -> Naming:
    parameters = sorted(PAGE_PARAMETERS.union(name.lower() for name in keep))
    return Naming(
        parameters, sorted(ROUTE_PARAMETERS), _ROUTE.pattern, _PATH_AS_QUERY.pattern, _SESSION.pattern
    )


def parse_page(url: str, keep: tuple[str, ...] = ()) -> Page:
    """`keep` names the site's own page-naming parameters. ValueError unless it is an http(s) URL."""
    return _pages[url, keep]


def canonical_path(text: str, keep: tuple[str, ...] = ()) -> str:
    """The stored form of a path or URL that a user types."""
    text = clean(text, LONGEST_URL).strip()
    if url := split_url(text):
        return join_path(*url[2:], keep)
    return join_path(*split_path(text if text.startswith("/") else f"/{text}"), keep)


def join_path(path: str, query: str, fragment: str, keep: tuple[str, ...] = ()) -> str:
    """The canonical path, from the parts of a URL."""
    page = _path(path) + _query(query, keep)
    if fragment.startswith(("/", "!/")) and (route := _route(fragment.removeprefix("!"), keep)) != "/":
        page += f"#!{route}" if fragment[0] == "!" else f"#{route}"
    return page[:LONGEST_PATH].rstrip()


def _read_page(key: tuple[str, tuple[str, ...]]) -> Page:
    url, keep = key
    parts = split_url(url)
    if not parts:
        raise ValueError("the URL must begin with http:// or https:// and a host")
    _, host, path, query, fragment = parts
    campaign = read_campaign(query, fragment) if query or fragment else None
    return Page(host, join_path(path, query, fragment, keep), campaign)


_pages = Memo(_read_page, megabytes=36)


def _route(fragment: str, keep: tuple[str, ...]) -> str:
    path, query, _ = split_path(fragment)
    path = _path(path)
    # Sign-in services answer in the fragment, and routers then turn `#code=…` into `#/code=…`.
    if "=" in path:
        path = path.partition("=")[0].rpartition("/")[0] or "/"
    return (path + _query(query, keep)).rstrip()


def _path(path: str) -> str:
    path = _without_secrets(_readable(path.replace("\\", "/"), _STAYS_ESCAPED_IN_PATH))
    return path if path.startswith("/") else f"/{path}"


def _without_secrets(path: str) -> str:
    return masked(_SESSION.sub("", path) if "=" in path or "(" in path else path)


def _query(query: str, keep: tuple[str, ...]) -> str:
    if not query:
        return ""
    own = {name.lower() for name in keep}
    kept = set()
    for pair in pairs(query):
        name, equals, value = pair.partition("=")
        if own:
            name = _readable(name, _STAYS_ESCAPED_IN_VALUE)
        folded = name.lower()
        if value and (folded in own or folded in PAGE_PARAMETERS):
            value = _readable(value.replace("+", " "), _STAYS_ESCAPED_IN_VALUE)
            if "=" in value:
                value = _NESTED_PARAMETER.split(value, maxsplit=1)[0]
            value = value.strip()
            if value and (folded in own or masked(value) == value):
                kept.add(f"{name}={value}")
        elif value and folded in ROUTE_PARAMETERS:
            route = _NESTED_PARAMETER.split(_readable(value, _STAYS_ESCAPED_IN_VALUE), maxsplit=1)[0]
            if _ROUTE.fullmatch(route) and (route := _without_secrets(route)):
                kept.add(f"{name}={route}")
        elif not equals and (folded in own or _PATH_AS_QUERY.fullmatch(name)):
            kept.add(name)
    return "?" + "&".join(sorted(kept)) if kept else ""


def _readable(text: str, stays_escaped: re.Pattern[str]) -> str:
    """Decodes every escape whose character is visible and has no meaning of its own here."""
    if "%" not in text:
        return text
    return _ESCAPES.sub(lambda run: _decode_run(run[0], stays_escaped), _STRAY.sub("%25", text), MOST_RUNS)


def _decode_run(run: str, stays_escaped: re.Pattern[str]) -> str:
    # GBK's core only: the whole of it would make Chinese out of almost any broken escape.
    text = decode(bytes.fromhex(run.replace("%", "")), legacy="gb2312")
    return run.upper() if text is None else stays_escaped.sub(_escape, text)


def _escape(character: re.Match[str]) -> str:
    return quote(character[0], safe="")
