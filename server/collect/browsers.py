"""POST /hit and GET /hit.gif.

Requests that arrive together are answered by one task. Most come straight from `protocol`, and the rest by
way of the Starlette routes.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Scope

from ..hit import Hit, Reason, Refused
from . import answers, wire
from .address import forwarded_for, peer_of
from .body import read_body
from .collector import Collector
from .gate import Sender

log = logging.getLogger(__name__)

GIF = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")

_OPEN = {"access-control-allow-origin": "*", "access-control-expose-headers": "*"}
_PIXEL = _OPEN | {"cache-control": "no-store", "cross-origin-resource-policy": "cross-origin"}
_STORED = Response(None, 204, {"access-control-allow-origin": "*"})
_STORED_GIF = Response(GIF, 200, _PIXEL, "image/gif")
_PREFLIGHT = Response(
    None, 204, _OPEN | {"access-control-allow-headers": "content-type", "access-control-max-age": "86400"}
)

Reply = Callable[[Response], None]
Beacons = Sequence[wire.Beacon | Refused]


class _Arrival(NamedTuple):
    scope: Scope
    beacons: Beacons
    reply: Reply


class Browsers:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._arrived: list[_Arrival] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def routes(self) -> list[Route]:
        return [
            Route("/hit", self._respond, methods=["POST", "OPTIONS"]),
            Route("/hit.gif", self._respond, methods=["GET"]),
        ]

    def take(self, scope: Scope, body: bytes | bytearray, reply: Reply) -> None:
        """`reply` is called once the request's hits are buffered or refused."""
        is_post = scope["method"] == "POST"
        self._take(
            scope, wire.from_json(body) if is_post else [wire.from_query(scope["query_string"])], reply
        )

    async def _respond(self, request: Request) -> Response:
        if request.method not in ("GET", "POST"):  # a HEAD is a link checker's, and no hit
            return _PREFLIGHT if request.method == "OPTIONS" else _STORED_GIF
        replies = asyncio.Queue[Response]()
        try:
            self.take(request.scope, await read_body(request, wire.MAX_BODY_BYTES), replies.put_nowait)
        except Refused as refused:
            self._take(request.scope, [refused], replies.put_nowait)
        return await replies.get()

    def _take(self, scope: Scope, beacons: Beacons, reply: Reply) -> None:
        now, arrival = int(time.time()), _Arrival(scope, beacons, reply)
        for beacon in beacons:
            if not self._collector.gates.fresh(beacon.site, now):
                return self._start([arrival], now)  # it has to ask Redis first, which must hold up no other
        if not self._arrived:
            self._start(self._arrived, now)
        return self._arrived.append(arrival)

    def _start(self, arrivals: list[_Arrival], now: int) -> None:
        task = asyncio.create_task(self._answer(arrivals, now))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, arrivals: list[_Arrival], now: int) -> None:
        if arrivals is self._arrived:
            self._arrived = []
        group: list[Hit] = []
        waiting = []
        for scope, beacons, reply in arrivals:
            try:
                hits, refusals = await self._admit(scope, beacons, now)
            except Exception:
                log.exception("A request for /hit failed")
                reply(Response(status_code=500))
                continue
            group += hits
            waiting.append((scope, reply, hits, refusals))
        failure = await self._collector.writer.write(group) if group else None
        for scope, reply, hits, refusals in waiting:
            if failure and hits:
                reply(_response(scope, 0, {0: self._collector.unbuffered(hits, failure)}))
            else:
                reply(_response(scope, len(hits), refusals))

    async def _admit(self, scope: Scope, beacons: Beacons, now: int) -> tuple[list[Hit], dict[int, Refused]]:
        """The hits that pass, and the refusals by index."""
        collector = self._collector
        headers, forwarded = dict(scope["headers"]), forwarded_for(scope)
        address, untrusted = collector.proxies.resolve(peer_of(scope), forwarded)
        user_agent = headers.get(b"user-agent", b"").decode(errors="replace")
        sender = Sender(address, user_agent, untrusted, headers.get(b"sec-gpc") == b"1")
        allowed = collector.throttle.allows(address, (forwarded, user_agent), len(beacons), now)

        hits: list[Hit] = []
        refusals: dict[int, Refused] = {}
        for index, beacon in enumerate(beacons):
            try:
                if isinstance(beacon, Refused):
                    raise beacon
                if not allowed:
                    raise Refused(Reason.RATE_LIMITED, "Too many hits from this address")
                if beacon.type == "call":
                    raise Refused(Reason.NEEDS_TOKEN, "Calls are sent to the API, with a write token")
                gate = collector.gates.fresh(beacon.site, now) or await collector.gate(beacon.site, now)
                if not beacon.url and scope["method"] == "GET":
                    beacon.url = headers.get(b"referer", b"").decode(errors="replace") or gate.home
                hits.append(gate.admit(beacon, sender, now))
            except Refused as refused:
                refused.site = beacon.site
                refusals[index] = refused.with_traceback(None)
                await collector.count(refused, now)
        if refusals and (gravest := answers.gravest(refusals)).reason in answers.UNAVAILABLE:
            return [], {0: collector.unbuffered(hits, gravest.reason)}  # all of it will be sent again
        return hits, refusals


def _response(scope: Scope, accepted: int, refusals: dict[int, Refused]) -> Response:
    is_pixel = scope["method"] == "GET"
    if not refusals:
        return _STORED_GIF if is_pixel else _STORED
    gravest = answers.gravest(refusals)
    status, headers = answers.STATUS[gravest.reason], answers.headers(gravest)
    if is_pixel:
        return Response(GIF, status, _PIXEL | headers, "image/gif")
    return JSONResponse(answers.receipt(accepted, refusals), status, _OPEN | headers)
