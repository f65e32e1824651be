"""The dashboard's one HTML page under each of its URLs, and its files."""

from importlib.resources import files
from typing import Any

from starlette.middleware import Middleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from .gateway import COMPRESSED

PAGES = ("/", "/login", "/setup", "/account", "/users", "/sites/{site}", "/sites/{site}/{page}")
SHARED_PAGE = "/share/{key}"

_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'"
_FILE_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
_NO_FRAMES = {"Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'", "X-Frame-Options": "DENY"}


class _Files(StaticFiles):
    """Browsers check each file's ETag, so that an upgrade never leaves them with a mix of old and new."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_FILE_HEADERS | _NO_FRAMES)
        return response


def routes() -> list[BaseRoute]:
    static = files("footfall.static")
    html = (static / "dashboard" / "index.html").read_text("utf-8")
    around_files = [*COMPRESSED, Middleware(ExceptionMiddleware)]  # StaticFiles raises its 404
    return [
        *(_page(path, html, _NO_FRAMES) for path in PAGES),
        _page(SHARED_PAGE, html, {"Content-Security-Policy": _POLICY}),
        *(
            Mount(f"/static/{folder}", _Files(directory=str(static / folder)), middleware=around_files)
            for folder in ("dashboard", "vendor")
        ),
    ]


def _page(path: str, html: str, framing: dict[str, str]) -> Route:
    """A relative base reaches the root under any sub-path that a proxy adds."""
    root = "../" * (path.count("/") - 1) or "./"
    content = html.replace('<base href="./"', f'<base href="{root}"', 1)
    # A share link's key is in its URL, so no other site may learn it from Referer, nor index it.
    headers = _FILE_HEADERS | framing | {"Referrer-Policy": "same-origin", "X-Robots-Tag": "noindex"}

    async def page(request: Request) -> Response:
        return HTMLResponse(content, headers=headers)

    return Route(path, page, middleware=COMPRESSED)
