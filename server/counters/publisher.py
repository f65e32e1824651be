"""Copies lifetime counts to Redis. They are absolute, so a batch that is loaded twice doubles nothing."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Any, cast

import msgspec
from redis import RedisError

from ..buffer import roster
from ..enrich.same_page import ENDINGS, around_ending, page_key
from ..hit import Hit
from ..install import Install
from . import layout, marks, starting

MAX_ITEMS = 500_000  # of one site; past that, a rebuild leaves out the least viewed
MAX_TOUCHED = 20_000  # past that, a rebuild is the cheaper way
REBUILD_SECONDS = 3600  # mends what a loader that died beside this one had stored but not published
SLOW_SECONDS = 0.5  # of rebuilding in one round
TURN_SECONDS = 10

_TURN = "{footfall}:publishing-counts"
_ITEM_BYTES = 128  # in Redis, with room for as many again until the next rebuild

Touched = Mapping[str, tuple[set[str], set[str]]]  # site id: paths and articles
Counts = dict[Any, int]  # by field

# Months before `since` are settled: a rebuild adds them up once, so that a round does not slow with age.
_TOTALS = """
SELECT site, sumIf(pageviews, day < %(since)s), sum(pageviews), uniqCombined64Merge(visitors)
FROM footfall.summaries WHERE site IN %(sites)s AND dimension = '' GROUP BY site
"""
_ITEMS = """
SELECT site, dimension, value, sumIf(if(dimension = 'path', pageviews, reads) AS n, day < %(since)s), sum(n)
FROM footfall.summaries WHERE site IN %(sites)s AND dimension IN ('path', 'article') {which}
GROUP BY site, dimension, value HAVING sum(n) > 0 ORDER BY sum(n) DESC LIMIT %(most)s
"""
# Spelled out, so that the table's index finds them.
_TOUCHED = """
AND day >= %(since)s AND value IN (
    SELECT concat(halves.1, ending, halves.2)
    FROM (SELECT arrayJoin(%(halves)s) AS halves) ARRAY JOIN %(endings)s AS ending
)
"""
_SETTINGS = {"max_query_size": 2**30, "max_threads": 1, "select_sequential_consistency": 1}


class _Switch(msgspec.Struct):
    public_counters: bool


@dataclass
class _Copy:
    """What this publisher knows of one site's counts in Redis."""

    mark: object
    expires: float
    base: Counts  # the starting values, plus the settled months of paths and articles
    settled_views: int
    added: int = 0  # paths and articles, since the rebuild
    stale: set[str] = field(default_factory=set)  # paths and articles viewed since they were published


def touched_by(hits: Iterable[Hit]) -> Touched:
    touched: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for hit in hits:
        if hit.type in ("pageview", "event", "order"):  # each of them can bring a visitor
            paths, articles = touched[hit.site]
            paths.add(hit.path)
            if hit.article:
                articles.add(hit.article)
    return touched


def _rest(took: float) -> float:
    """Seconds from one round to the next. Loading comes first, but counts should be a few seconds old."""
    return max(min(3 * took, 15), min(20 * took, 5))


class Publisher:
    def __init__(self, install: Install) -> None:
        self._install = install
        self._copies: dict[str, _Copy] = {}
        self._roster: dict[bytes, bytes] = {}
        self._wanted: list[str] | None = None
        self._most = min(install.budget.counters // _ITEM_BYTES, MAX_ITEMS)
        self._rest_until = self._took = 0.0
        self._since = _unsettled_since()

    def publish(self, touched: Touched) -> None:
        """Call after each batch, and with {} about once a second. What fails is tried again by the next."""
        for site_id, (paths, articles) in touched.items():
            if copy := self._copies.get(site_id):
                copy.stale |= paths | articles
                if len(copy.stale) > MAX_TOUCHED:
                    del self._copies[site_id]
        began = time.monotonic()
        if began < self._rest_until:
            return
        try:
            self._publish(began)
        except RedisError:
            self._copies.clear()  # it may come back without its last writes
            raise
        finally:
            self._took = time.monotonic() - began
            self._rest_until = began + _rest(self._took)

    def hand_over(self, touched: Touched) -> None:
        """Call at the end, so that another loader publishes what this one has not."""
        for site_id, copy in self._copies.items():
            if copy.stale or site_id in touched:
                marks.request_rebuild(self._install, site_id)

    def _publish(self, began: float) -> None:
        if (since := _unsettled_since()) != self._since:
            self._since, self._copies = since, {}
        sites = self._sites_with_counters()
        marked = marks.read(self._install, sites)
        with self._install.redis.pipeline(transaction=False) as pipeline:
            for site_id in sites:
                pipeline.hexists(layout.key(site_id), layout.WHOLE)
            present = dict(zip(sites, pipeline.execute(), strict=True))
        stale = {id: copy for id, copy in self._copies.items() if copy.stale and present[id]}

        def is_due(site_id: str) -> bool:
            copy = self._copies.get(site_id)
            return not (copy and present[site_id] and copy.mark == marked[site_id] and began < copy.expires)

        if not stale and not any(map(is_due, sites)):
            return
        # Loaders take turns, or one could overwrite newer counts with those that it read before.
        turn = self._install.redis.lock(
            _TURN, min(TURN_SECONDS + 4 * self._took, 60), blocking_timeout=SLOW_SECONDS
        )
        if not turn.acquire():
            return
        try:
            self._update(stale)
            deadline = time.monotonic() + SLOW_SECONDS
            for site_id in filter(is_due, sorted(sites, key=present.__getitem__)):
                self._rebuild(site_id, marked[site_id])
                if time.monotonic() > deadline:
                    break
        finally:
            turn.release()  # raises if the turn had lapsed, and then all is counted afresh

    def _sites_with_counters(self) -> list[str]:
        """Also removes the counts of sites that have turned them off, or are gone."""
        redis = self._install.redis
        listed = cast(dict[bytes, bytes], redis.hgetall(roster.KEY))
        if listed != self._roster or self._wanted is None:
            sites = {
                id.decode(): msgspec.json.decode(site, type=_Switch) for id, site in listed.items() if site
            }
            wanted = [id for id, site in sites.items() if site.public_counters]
            self._copies = {id: self._copies[id] for id in wanted if id in self._copies}
            kept = {layout.key(id).encode() for id in wanted}
            if unwanted := set(redis.scan_iter(layout.PREFIX + "*", count=1000)) - kept:
                redis.unlink(*unwanted)
            self._roster, self._wanted = listed, wanted
        return self._wanted

    def _update(self, copies: dict[str, _Copy]) -> None:
        if not copies:
            return
        changes: dict[str, Counter[bytes]] = defaultdict(Counter)
        stale = set().union(*(copy.stale for copy in copies.values()))
        wanted = {layout.field(dimension, value) for dimension in ("path", "article") for value in stale}
        for site_id, dimension, value, _, count in self._query(_ITEMS, copies, stale):
            if (name := layout.field(dimension, value)) in wanted:  # any other may lack a spelling
                changes[site_id][name] += count
        updated = []
        with self._install.redis.pipeline(transaction=False) as pipeline:
            for site_id, settled, pageviews, visitors in self._query(_TOTALS, copies):
                copy = copies[site_id]
                if settled != copy.settled_views:  # a back end has sent hits from an earlier month
                    del self._copies[site_id]
                    continue
                counts = {**changes[site_id], layout.PAGEVIEWS: pageviews, layout.VISITORS: visitors}
                values: Counts = {name: count + copy.base.get(name, 0) for name, count in counts.items()}
                pipeline.hset(layout.key(site_id), mapping=values)
                updated.append(site_id)
            for site_id, added in zip(updated, pipeline.execute(), strict=True):
                copies[site_id].added += added
                if copies[site_id].added > self._most:  # a flood of new paths must not fill Redis
                    del self._copies[site_id]
        for copy in copies.values():
            copy.stale.clear()

    def _rebuild(self, site_id: str, mark: object) -> None:
        """Readers see the old counts or the new ones, never a part of either."""
        given = starting.load(self._install, site_id)
        base = Counter({layout.PAGEVIEWS: given.pageviews, layout.VISITORS: given.visitors})
        for path, count in given.pages.items():
            base[layout.field("path", path)] += count
        [(_, settled_views, pageviews, visitors)] = self._query(_TOTALS, [site_id]) or [(site_id, 0, 0, 0)]
        counts = base.copy()
        counts.update({layout.PAGEVIEWS: pageviews, layout.VISITORS: visitors, layout.WHOLE: 1})
        for _, dimension, value, settled, count in self._query(_ITEMS, [site_id]):
            name = layout.field(dimension, value)
            counts[name] += count
            if settled:
                base[name] += settled
        pairs: Iterator[tuple[Any, int]] = iter(counts.items())
        with self._install.redis.pipeline(transaction=True) as pipeline:
            pipeline.unlink(layout.key(site_id))
            while some := dict(islice(pairs, 10_000)):
                pipeline.hset(layout.key(site_id), mapping=some)
            pipeline.execute()
        self._copies[site_id] = _Copy(mark, time.monotonic() + REBUILD_SECONDS, base, settled_views)

    def _query(self, sql: str, sites: Collection[str], values: Collection[str] = ()) -> Sequence[Any]:
        """With `values`, only those paths and articles in every spelling, and only what is not settled."""
        given = {
            "sites": tuple(sites),
            "halves": [halves for value in values for halves in around_ending(page_key(value))],
            "endings": list(ENDINGS),
            "since": self._since,
            "most": self._most,
        }
        sql = sql.format(which=_TOUCHED if values else "")
        return self._install.clickhouse.query(sql, given, _SETTINGS).result_rows


def _unsettled_since() -> date:
    """A month, since the summaries are partitioned by month; not one that is still current in some zone."""
    return (datetime.now(UTC) - timedelta(2)).date().replace(day=1)
