"""POST /hit and GET /hit.gif. They are plain ASGI, which saves a fifth of the time a hit takes."""

import time
from collections.abc import Sequence

from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..hit import Hit, Reason, Refused
from . import answers, wire
from .address import forwarded_for, peer_of
from .collector import Collector
from .gate import Sender

GIF = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")

_OPEN = {"access-control-allow-origin": "*", "access-control-expose-headers": "*"}
_PIXEL = {"cache-control": "no-store", "cross-origin-resource-policy": "cross-origin"}
_PREFLIGHT = Response(
    status_code=204,
    headers={**_OPEN, "access-control-allow-headers": "content-type", "access-control-max-age": "86400"},
)
_STORED_GIF = Response(GIF, 200, _OPEN | _PIXEL, "image/gif")
_STORED = {"type": "http.response.start", "status": 204, "headers": [(b"access-control-allow-origin", b"*")]}
_END = {"type": "http.response.body"}
_TOO_LARGE = f"A request's body holds at most {wire.MAX_BODY_BYTES} bytes"


def routes(collector: Collector) -> list[Route]:
    return [
        Route("/hit", _Post(collector), methods=["POST", "OPTIONS"]),
        Route("/hit.gif", _Pixel(collector), methods=["GET"]),
    ]


class _Endpoint:
    def __init__(self, collector: Collector) -> None:
        self.collector = collector

    async def collect(
        self, beacons: Sequence[wire.Beacon | Refused], scope: Scope
    ) -> tuple[int, dict[int, Refused]]:
        """Buffer the hits that pass. Returns how many did, and the refusals by index."""
        collector, now = self.collector, int(time.time())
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
                if not beacon.url and scope["method"] != "POST":
                    beacon.url = headers.get(b"referer", b"").decode(errors="replace") or gate.home
                hits.append(gate.admit(beacon, sender, now))
            except Refused as refused:
                refused.site = beacon.site
                refusals[index] = refused.with_traceback(None)
                await collector.count(refused, now)

        if refusals and (gravest := answers.gravest(refusals)).reason in answers.UNAVAILABLE:
            return 0, {0: collector.unbuffered(hits, gravest.reason)}  # all of it will be sent again
        if hits and (failure := await collector.writer.write(hits)):
            return 0, {0: collector.unbuffered(hits, failure)}
        return len(hits), refusals


class _Post(_Endpoint):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "OPTIONS":
            return await _PREFLIGHT(scope, receive, send)
        body, more = bytearray(), True
        while more and len(body) <= wire.MAX_BODY_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message["body"]
            more = message.get("more_body", False)
        fits = len(body) <= wire.MAX_BODY_BYTES
        beacons = wire.from_json(body) if fits else [Refused(Reason.TOO_LARGE, _TOO_LARGE)]
        accepted, refusals = await self.collect(beacons, scope)
        if not refusals:
            await send(_STORED)
            return await send(_END)
        gravest = answers.gravest(refusals)
        answer = JSONResponse(
            answers.receipt(accepted, refusals),
            answers.STATUS[gravest.reason],
            _OPEN | answers.headers(gravest),
        )
        return await answer(scope, receive, send)


class _Pixel(_Endpoint):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = _STORED_GIF
        if scope["method"] == "GET":  # a HEAD is a link checker's
            _, refusals = await self.collect([wire.from_query(scope["query_string"])], scope)
            for refused in refusals.values():
                headers = _OPEN | _PIXEL | answers.headers(refused)
                answer = Response(GIF, answers.STATUS[refused.reason], headers, "image/gif")
        await answer(scope, receive, send)
