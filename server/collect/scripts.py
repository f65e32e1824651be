"""Serves the scripts that counted pages load."""

import gzip
import hashlib
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

HEADERS = {
    "Cache-Control": "public, max-age=3600, stale-while-revalidate=86400",
    "Vary": "Accept-Encoding",
    "Access-Control-Allow-Origin": "*",  # for tags with `crossorigin` or `integrity`
    "Cross-Origin-Resource-Policy": "cross-origin",  # for pages with Cross-Origin-Embedder-Policy
    "X-Content-Type-Options": "nosniff",
}


def routes() -> list[Route]:
    return [_route(name) for name in ("tracker.js", "articles.js", "counter.js")]


def _route(name: str) -> Route:
    plain = (files("footfall.static") / "min" / name).read_bytes()
    compressed = gzip.compress(plain, mtime=0)
    tag = f'"{hashlib.sha256(plain).hexdigest()[:16]}"'
    headers = HEADERS | {"ETag": f"W/{tag}"}  # weak, because both encodings share it

    async def script(request: Request) -> Response:
        if tag in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return Response(compressed, 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
        return Response(plain, 200, headers, "text/javascript")

    return Route(f"/{name}", script)
