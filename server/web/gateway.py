"""Runs endpoints: admits the caller, reads the body, works in a thread, and turns failures into answers.

The collector shares this event loop, so nothing here blocks it, and waiting work is bounded.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
import msgspec
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError
from redis import RedisError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, request_response
from starlette.types import Receive, Scope, Send

from ..accounts.throttle import Throttled
from ..accounts.users import Rejected
from ..collect.address import Proxies
from ..install import Install
from ..reports import BadQuestion, Cancellation, Cancelled, NotPublic, TooCostly
from ..store.space import NoRoom
from . import origin
from .access import admit
from .endpoint import PREFIX, Call, Endpoint, Lane

# Slow reports, a popular share link and Argon2 (64 MB a hash) have their own threads, and hold up no others.
THREADS: dict[Lane, int] = {"records": 8, "reports": 4, "shared": 2, "passwords": 1}
MAX_WAITING = 200
BODY_SECONDS = 120

COMPRESSED = [Middleware(GZipMiddleware, compresslevel=6, thread_minimum_size=8192)]
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_RETRY = {"Retry-After": "5"}

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, install: Install) -> None:
        self._install = install
        self._proxies = Proxies(install.settings.trusted_proxies)
        self._lanes = {lane: anyio.CapacityLimiter(threads) for lane, threads in THREADS.items()}

    def routes(self, endpoints: Iterable[Endpoint]) -> list[Route]:
        by_path: dict[str, dict[str, Endpoint]] = {}
        for endpoint in endpoints:
            by_path.setdefault(PREFIX + endpoint.path, {})[endpoint.method] = endpoint
        by_path["/api/{unknown:path}"] = {}
        return [
            Route(path, _AnyMethod(partial(self._respond, by_method)), middleware=COMPRESSED)
            for path, by_method in by_path.items()
        ]

    async def _respond(self, by_method: dict[str, Endpoint], request: Request) -> Response:
        try:
            response = await self._call(_chosen(by_method, request.method), request)
        except Exception as error:
            response = _failure(error)
        response.headers.update(_HEADERS)
        return response

    async def _call(self, endpoint: Endpoint, request: Request) -> Response:
        base_url = origin.base_url(request, self._install.settings.public_url, self._proxies)
        if endpoint.method != "GET" and origin.is_cross_origin(request, base_url):
            raise HTTPException(
                403,
                "The request came from a page of another origin. Behind a proxy, "
                "pass the Host header on, or set FOOTFALL_PUBLIC_URL.",
            )
        caller = await self._in_thread("records", partial(admit, self._install, request, endpoint.access))
        body = await _read(request, endpoint.max_body_bytes) if endpoint.body else b""
        call = Call(self._install, request, caller, self._proxies.client(request.scope), base_url)
        lane = "shared" if caller.share else endpoint.lane
        if endpoint.lane != "reports":
            return await self._in_thread(lane, partial(_handle, endpoint, call, body))
        # The dashboard drops its questions when the reader clicks on.
        watching = asyncio.create_task(self._cancel_on_disconnect(request, Cancellation()))
        try:
            return await self._in_thread(lane, partial(_handle, endpoint, call, body))
        finally:
            watching.cancel()

    async def _cancel_on_disconnect(self, request: Request, cancellation: Cancellation) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        with suppress(ClickHouseError):  # then its queries end by themselves
            await anyio.to_thread.run_sync(lambda: cancellation.cancel(self._install.clickhouse))

    async def _in_thread[T](self, lane: Lane, work: Callable[[], T]) -> T:
        limiter = self._lanes[lane]
        if limiter.statistics().tasks_waiting >= MAX_WAITING:
            raise HTTPException(503, "Too many requests are waiting. Try again shortly.", _RETRY)
        return await anyio.to_thread.run_sync(work, limiter=limiter)


class _AnyMethod:
    """Starlette hands an ASGI app every method, so that a wrong one gets its 405 in JSON too."""

    def __init__(self, respond: Callable[[Request], Any]) -> None:
        self._app = request_response(respond)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


def _chosen(by_method: dict[str, Endpoint], method: str) -> Endpoint:
    if not by_method:
        raise HTTPException(404, f"No endpoint has this path and method. {PREFIX}/openapi.json lists them.")
    if endpoint := by_method.get("GET" if method == "HEAD" else method):
        return endpoint
    allowed = ", ".join(by_method)
    raise HTTPException(405, f"This endpoint takes {allowed}.", {"Allow": allowed})


async def _read(request: Request, limit: int) -> bytes:
    body = bytearray()
    with anyio.move_on_after(BODY_SECONDS):
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"The body is larger than {limit:,} bytes.")
        return bytes(body)
    raise HTTPException(408, f"The body did not arrive within {BODY_SECONDS} seconds.")


def _handle(endpoint: Endpoint, call: Call, body: bytes) -> Response:
    arguments = [_decoded(body, endpoint.body)] if endpoint.body else []
    answer = endpoint.handler(call, *arguments)
    if isinstance(answer, Response):
        return answer
    response = Response(status_code=204) if answer is None else _json(endpoint.status, answer)
    for cookie in call.response.headers.getlist("set-cookie"):
        response.headers.append("set-cookie", cookie)
    return response


def _decoded(body: bytes, shape: Any) -> Any:
    try:
        return body if shape is bytes else msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HTTPException(400, f"The body is not the JSON that this endpoint takes: {error}") from None


def _failure(error: Exception) -> Response:
    said = {"error": str(error)}
    match error:
        case HTTPException():
            return _json(error.status_code, {"error": error.detail}, error.headers)
        case NotPublic():
            return _json(403, said)
        case TooCostly():
            return _json(422, said)
        case BadQuestion() if error.earliest:
            return _json(400, {**said, "earliest": error.earliest})
        case BadQuestion() | Rejected() | ClientDisconnect() | Cancelled():
            return _json(400, said)
        case NoRoom():
            return _json(507, said)
        case Throttled():
            return _json(429, said, {"Retry-After": str(error.seconds)})
        case OperationalError() | RedisError():
            store = "Redis" if isinstance(error, RedisError) else "ClickHouse"
            log.warning("%s is not available to the API: %s", store, type(error).__name__)
            return _json(503, {"error": f"{store} is not available. Try again shortly."}, _RETRY)
    log.error("An API request failed", exc_info=error)
    return _json(500, {"error": "Something went wrong. The server's log says what."})


def _json(status: int, content: Any, headers: Any = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")
