"""GET /domain.gif: the cookie's domain, for a browser that opts out and so sends no hit to learn it from."""

import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..enrich.hosts import authority_host
from ..hit import Refused
from . import responses
from .collector import Collector
from .cookie import shared_labels


def routes(collector: Collector) -> list[Route]:
    async def domain(request: Request) -> Response:
        try:
            gate = await collector.gate(request.query_params.get("site", ""), int(time.time()))
        except Refused:
            return responses.STORED_GIF
        host = authority_host(request.query_params.get("host", ""))
        return responses.stored(True, shared_labels(gate.site, host))

    return [Route("/domain.gif", domain)]
