"""GET /counts and GET /badge.svg: open to any page, and answered from Redis alone."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs

import msgspec
from redis import RedisError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..buffer.connect import connect_async
from ..enrich.page import Naming, canonical_path, naming
from ..enrich.same_page import page_key
from ..install import Install
from . import layout
from .badge import badge
from .reader import NotReady, Reader

MAX_ITEMS = 100

Query = dict[str, list[str]]

_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Counts(msgspec.Struct, omit_defaults=True):
    site: dict[str, int]
    pages: list[int]
    articles: list[int]
    keys: list[str] | None = None  # of the pages: equal for the spellings of one
    naming: Naming | None = None


def routes(install: Install) -> list[Route]:
    reader = Reader(connect_async(install.settings.redis_url))

    async def counts(query: Query) -> Response:
        return _json(200, await _counts(reader, query))

    async def image(query: Query) -> Response:
        found = await _counts(reader, query)
        visitors = query.get("metric") == ["visitors"]
        if visitors and (found.pages or found.articles):
            raise HTTPException(400, "Visitors are counted for the whole site only.")
        count = [*found.pages, *found.articles, found.site["visitors" if visitors else "pageviews"]][0]
        label = query.get("label", ["visitors" if visitors else "views"])[0]
        return Response(badge(label, count), 200, _HEADERS, "image/svg+xml")

    return [
        Route("/counts", _Endpoint(counts), methods=["GET"]),
        Route("/badge.svg", _Endpoint(image), methods=["GET"]),
    ]


class _Endpoint:
    """Plain ASGI, since every page view of a site with counters comes through here."""

    def __init__(self, answer: Callable[[Query], Awaitable[Response]]) -> None:
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        query = parse_qs(scope["query_string"].decode(errors="replace"), keep_blank_values=True)
        try:
            response = await self._answer(query)
        except HTTPException as error:
            response = _json(error.status_code, {"error": error.detail})
        except (NotReady, RedisError) as error:
            why = error if isinstance(error, NotReady) else "Redis is not available."
            response = _json(503, {"error": f"{why} Try again shortly."})
            response.headers["Retry-After"] = "2"
        await response(scope, receive, send)


async def _counts(reader: Reader, query: Query) -> Counts:
    pages, articles = query.get("page", []), query.get("article", [])
    if "site" not in query:
        raise HTTPException(400, "Say which site, with site=ID.")
    if max(len(pages), len(articles)) > MAX_ITEMS:
        raise HTTPException(400, f"Ask for at most {MAX_ITEMS} pages and {MAX_ITEMS} articles at a time.")
    site = await reader.site(query["site"][0])
    if site is None or not site.public_counters:
        raise HTTPException(404, "No site with this id has turned its public counters on.")
    fields = [layout.PAGEVIEWS, layout.VISITORS]
    paths = [canonical_path(page, site.keep_parameters) for page in pages]
    fields += [layout.field("path", path) for path in paths]
    fields += [layout.field("article", article) for article in articles]
    pageviews, visitors, *items = await reader.counts(site.id, fields)
    # The reader's own view is still on its way. It is added to this answer only: nothing is stored.
    viewing, new = query.get("viewing") == ["1"], query.get("new") == ["1"]
    if pages:
        items[0] += viewing
    totals = {"pageviews": pageviews + viewing, "visitors": visitors + new}
    counts = Counts(totals, items[: len(pages)], items[len(pages) :])
    if query.get("keys") == ["1"]:
        counts.keys = [page_key(path) for path in paths]
    if query.get("naming") == ["1"]:
        counts.naming = naming(site.keep_parameters)
    return counts


def _json(status: int, content: object) -> Response:
    return Response(msgspec.json.encode(content), status, _HEADERS, "application/json")
