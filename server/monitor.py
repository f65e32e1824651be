"""GET /healthz and GET /metrics. Neither says anything about a site."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from redis import RedisError
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from . import disk
from .buffer import probe, roster
from .buffer.connect import COLLECTOR_TIMEOUT_SECONDS, connect
from .buffer.status import Status, status
from .hit import Reason
from .install import Install

BEHIND_SECONDS = 30


def routes(install: Install) -> list[Route]:
    redis = connect(install.settings.redis_url, COLLECTOR_TIMEOUT_SECONDS)  # as patient as a hit is

    def health(_: Request) -> Response:
        """200 as long as hits can be taken: a balancer must not turn them away because ClickHouse is down."""
        if disk.refuses_hits(install.settings):
            return JSONResponse({"status": "disk_full"}, 503)
        try:
            if obstacle := probe.obstacle(redis):
                return JSONResponse({"status": obstacle[0]}, 503)
            now, published = status(redis), roster.is_published(redis)
        except RedisError:
            return JSONResponse({"status": "buffer_away"}, 503)
        if not published:
            return JSONResponse({"status": "starting"}, 503)
        if now.backlog_bytes >= install.budget.buffer:
            return JSONResponse({"status": "buffer_full"}, 503)
        state = "ok" if now.backlog_seconds < BEHIND_SECONDS else "behind"
        return JSONResponse({"status": state, "backlog_seconds": now.backlog_seconds})

    def metrics(_: Request) -> Response:
        try:
            now = status(redis)
        except RedisError:
            return PlainTextResponse("Redis does not answer\n", 503)
        return Response(generate_latest(_Metrics(now)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [Route("/healthz", health), Route("/metrics", metrics)]


class _Metrics(Collector):
    def __init__(self, now: Status) -> None:
        self._now = now

    def collect(self) -> Iterator[Metric]:
        now = self._now
        yield CounterMetricFamily("footfall_hits_accepted", "Hits acknowledged", now.accepted)
        yield CounterMetricFamily("footfall_hits_stored", "Hits stored in ClickHouse", now.stored)
        refused = CounterMetricFamily("footfall_hits_refused", "Hits refused or dropped", labels=["reason"])
        for reason in Reason:
            refused.add_metric([reason], now.refused.get(reason, 0))
        yield refused
        yield GaugeMetricFamily("footfall_backlog_hits", "Hits waiting to load", now.backlog_hits)
        yield GaugeMetricFamily("footfall_backlog_bytes", "Their size in the buffer", now.backlog_bytes)
        yield GaugeMetricFamily("footfall_backlog_age_seconds", "Age of the oldest", now.backlog_seconds)
        yield GaugeMetricFamily("footfall_set_aside_entries", "Entries that could not load", now.set_aside)
        yield SummaryMetricFamily(
            "footfall_insert_seconds", "Time spent inserting batches", int(now.batches), now.insert_seconds
        )
