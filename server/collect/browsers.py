"""POST /hit and GET /hit.gif."""

import time
from collections.abc import Sequence

from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..hit import Hit, Reason, Refused
from . import answers, responses, wire
from .address import forwarded_for, peer_of
from .body import read_body
from .cdn import named_clients
from .collector import Collector

Beacons = Sequence[wire.Beacon | Refused]


def routes(collector: Collector) -> list[Route]:
    endpoint = _Endpoint(collector)
    return [
        Route("/hit", endpoint, methods=["POST", "OPTIONS"]),
        Route("/hit.gif", endpoint, methods=["GET"]),
    ]


class _Endpoint:
    """Plain ASGI, since every hit comes through here."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, headers = scope["method"], dict(scope["headers"])
        beacons: Beacons
        if method == "POST":
            try:
                beacons = wire.from_json(await read_body(receive, headers, wire.MAX_BODY_BYTES))
            except Refused as refused:
                beacons = [refused]
        elif method == "GET":
            beacons = [wire.from_query(scope["query_string"])]
        else:  # a HEAD is a link checker's, and no hit
            response = responses.PREFLIGHT if method == "OPTIONS" else responses.STORED_GIF
            return await response(scope, receive, send)

        hits, refusals = await self._admit(scope, headers, beacons)
        if hits and (failure := await self._collector.writer.write(hits)):
            hits, refusals = [], {0: self._collector.unbuffered(hits, failure)}
        response = responses.to_hits(self._collector.gates, method == "GET", hits, refusals)
        return await response(scope, receive, send)

    async def _admit(
        self, scope: Scope, headers: dict[bytes, bytes], beacons: Beacons
    ) -> tuple[list[Hit], dict[int, Refused]]:
        """The hits that pass, and the refusals by index."""
        collector, now, forwarded = self._collector, int(time.time()), forwarded_for(scope)
        finder = collector.fresh_finder(now) or await collector.finder(now)
        nearest, visitor, untrusted = finder.find(peer_of(scope), forwarded, named_clients(headers))
        user_agent = headers.get(b"user-agent", b"").decode(errors="replace")
        sender = wire.Sender(visitor, user_agent, untrusted, headers.get(b"sec-gpc") == b"1")
        allowed = collector.throttle.allows(nearest, (forwarded, user_agent), len(beacons), now)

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
