"""A site at a glance: who is on it now, whether its hits arrive, and its last two weeks."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from ..enrich.private import is_private
from ..install import Install
from ..sites import Site
from .addresses import LatestVisitors
from .labels import labels
from .periods import clock
from .query import Query
from .question import Parameters, Params
from .reader import fetch
from .sql import Bindings

LIVE_MINUTES = 5
CHART_MINUTES = 30
SPARKLINE_DAYS = 14
_LISTS = {"pages": "path", "sources": "source", "provinces": "province"}


def realtime(install: Install, site: Site, params: Params = ()) -> dict[str, Any]:
    """Each live visitor counts once in each list, by their latest action."""
    bind, now = Bindings(), clock(site)
    latest = ", ".join(
        f"('{name}', argMax(toString({name}), (time, visit, action)))" for name in _LISTS.values()
    )
    sql = f"""
        SELECT entry.1, entry.2, count() FROM (
            SELECT [('', ''), {latest}] AS entries FROM footfall.hits
            WHERE {_actions(site, now - timedelta(minutes=LIVE_MINUTES), bind)} GROUP BY visitor
        ) ARRAY JOIN entries AS entry
        GROUP BY ALL ORDER BY 3 DESC, 2 LIMIT 20 BY entry.1"""
    live = fetch(install, Query(sql, bind))
    lists = {
        key: [{name: value, "visitors": visitors} for of, value, visitors in live if of == name]
        for key, name in _LISTS.items()
    }
    listed = [row for rows in lists.values() for row in rows]
    return lists | {
        "visitors": sum(visitors for of, _, visitors in live if not of),
        "minutes": _minutes(install, site, now),
        "labels": labels(_LISTS.values(), listed, Parameters(params).language() or "zh"),
    }


def health(install: Install, site: Site) -> dict[str, Any]:
    bind, today = Bindings(), clock(site).date()
    mine = f"site = {bind(site.id)}"
    # The summaries know the last busy day, so that one day's hits are read and not all of them.
    sql = f"""
        SELECT count(), toUInt32(max(time)), countIf(untrusted_proxy), anyHeavyIf(ip, untrusted_proxy) FROM (
            SELECT time, untrusted_proxy, ip FROM footfall.hits
            WHERE {mine} AND day >= (SELECT max(day) FROM footfall.summaries WHERE {mine} AND dimension = '')
            ORDER BY time DESC LIMIT 100
        )"""
    ((recent, last, proxied, address),) = fetch(install, Query(sql, bind))
    sql = f"""
        SELECT reason, detail, sum(hits) FROM footfall.refusals
        WHERE {mine} AND day >= {bind(today - timedelta(1))}
        GROUP BY ALL ORDER BY 3 DESC, 1, 2 LIMIT 20 BY reason"""
    visitors = LatestVisitors(install, site)
    local_proxy = address if 2 * proxied > recent and is_private(address) else None
    cdn_node = None if local_proxy else visitors.cdn_node()
    return {
        "last_hit": datetime.fromtimestamp(last, UTC).isoformat() if recent else None,
        "refusals": [
            {"reason": reason, "detail": detail, "hits": hits}
            for reason, detail, hits in fetch(install, Query(sql, bind))
        ],
        "untrusted_proxy": bool(local_proxy or cdn_node),
        "proxy_address": local_proxy or cdn_node,
        "proxy_is_cdn": bool(cdn_node),
        "ipv6_without_province": visitors.ipv6_without_province(),
    }


def sparklines(install: Install, sites: Sequence[Site]) -> dict[str, list[int]]:
    """Each site's page views on its last days, today last."""
    if not sites:
        return {}
    bind, todays = Bindings(), {site.id: clock(site).date() for site in sites}
    sql = f"""
        SELECT site, day, sum(pageviews) FROM footfall.summaries
        WHERE site IN {bind(tuple(todays))} AND dimension = ''
            AND day > {bind(min(todays.values()) - timedelta(SPARKLINE_DAYS))}
        GROUP BY ALL"""
    views = {(id, day): count for id, day, count in fetch(install, Query(sql, bind))}
    return {
        id: [views.get((id, today - timedelta(ago)), 0) for ago in reversed(range(SPARKLINE_DAYS))]
        for id, today in todays.items()
    }


def _minutes(install: Install, site: Site, now: datetime) -> list[dict[str, Any]]:
    bind, last = Bindings(), int(now.timestamp()) // 60 * 60
    starts = range(last - 60 * (CHART_MINUTES - 1), last + 1, 60)
    sql = f"""
        SELECT toUInt32(toStartOfMinute(time)), countIf(step > 0), uniqCombined64(visitor) FROM footfall.hits
        WHERE {_actions(site, datetime.fromtimestamp(starts[0], UTC), bind)} GROUP BY 1"""
    counts = {start: figures for start, *figures in fetch(install, Query(sql, bind))}
    return [
        {"minute": f"{datetime.fromtimestamp(start, now.tzinfo):%Y-%m-%d %H:%M}"}
        | dict(zip(("pageviews", "visitors"), counts.get(start, (0, 0)), strict=True))
        for start in starts
    ]


def _actions(site: Site, since: datetime, bind: Bindings) -> str:
    return f"site = {bind(site.id)} AND time >= {int(since.timestamp())} AND action > 0"
