"""The open visits. ClickHouse has them all, and the loader keeps as many as fit in a cache."""

import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ..buffer.lane import LIVE, Lane
from ..enrich.visit import Visit, continues, open_at, recency
from ..hit import IDLE_SECONDS, Hit
from ..install import Install
from ..store.client import integers, select

TABLE = "footfall_private.open_visits"
COLUMNS = ("site", "lane", "key", "visitor", "start", "last", "id", "version", "state", "batch", "expires")

LIVE_DAYS = 2
IMPORT_DAYS = 8  # next week's log can still continue the visits that this one left open

_ENTRY_BYTES = 140  # what Python needs to hold a visit, beside the visit
_GENERATION_SECONDS = 600
_encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Visit).decode

Visits = dict[int, list[Visit]]  # by visitor


@dataclass
class _Generation:
    """Visits that changed at about the same time. They leave the cache together."""

    first: int  # the times of their hits
    last: int = 0
    size: int = 0
    visits: dict[int, bytes] = field(default_factory=dict)  # encoded, they take a third of the memory


class OpenVisits:
    """Make a new one whenever another loader has had one of the shards."""

    def __init__(self, install: Install, lane: Lane) -> None:
        self._install, self._lane = install, lane
        self._generations = deque[_Generation]()  # newest first; each visitor's latest visit only
        self._now = 0  # as far as the hits have come
        # A visitor who is not in the cache has no hit from this time on.
        sql = f"SELECT last FROM {TABLE} WHERE lane = %s ORDER BY last DESC LIMIT 1"
        found = select(install.clickhouse, sql, [lane.name])
        self._complete_from: int = found[0][0] + 1 if found else 0

    def is_continued_by(self, hit: Hit) -> bool:
        """Whether the cache alone shows that the hit begins no visit."""
        cached = self._cached(hit.visitor)
        visit = open_at([decode(cached)], hit.time) if cached else None
        return visit is not None and continues(visit, hit)

    def find(self, hits: Sequence[Hit], token: str, others: Mapping[int, int]) -> Visits:
        """The visits that these hits may continue, as they were before the batch with this token.

        `others` are more visitors, each with the time from which their visits are wanted.
        """
        visits: Visits = defaultdict(list)
        missing: set[int] = set()
        earliest = {hit.former_visitor: hit.time for hit in reversed(hits) if hit.former_visitor}
        earliest |= {hit.visitor: hit.time for hit in reversed(hits)}
        earliest |= {visitor: min(when, earliest.get(visitor, when)) for visitor, when in others.items()}
        for visitor, when in earliest.items():
            if cached := self._cached(visitor):
                visits[visitor] = [latest := decode(cached)]
                if when < latest.start:
                    missing.add(visitor)
            elif when - IDLE_SECONDS < self._complete_from:
                missing.add(visitor)
        if missing:
            since = min(earliest[visitor] for visitor in missing)
            for visitor, visit in self._stored(missing, since, hits[-1].time, token):
                if all(visit.id != known.id for known in visits[visitor]):
                    visits[visitor].append(visit)
        return visits

    def rows(self, changed: Iterable[tuple[str, int, Visit]], token: str) -> list[tuple[Any, ...]]:
        """For TABLE, from each visit with its site and its visitor."""
        lane = self._lane.name
        expires = int(time.time()) // 86400 + (LIVE_DAYS if self._lane == LIVE else IMPORT_DAYS)
        rows = []
        for site, key, visit in changed:
            version = (
                visit.actions + visit.leaves + visit.seconds + visit.last
            )  # any change raises one of them
            found_by = (site, lane, key, visit.visitor, visit.start, visit.last, visit.id)
            rows.append((*found_by, version, _encode(visit), token, expires))
        return rows

    def remember(self, visits: Mapping[int, Sequence[Visit]], latest_hit: int) -> None:
        """Call it with what `find` gave, once the batch that changed it is released."""
        now = self._now = max(self._now, latest_hit)
        generations, budget = self._generations, self._install.budget.visits
        newest = generations[0] if generations else None
        if newest is None or now - newest.first > _GENERATION_SECONDS or newest.size > budget // 4:
            generations.appendleft(newest := _Generation(now))
        for visitor, theirs in visits.items():
            if not theirs:
                continue
            latest = theirs[0] if len(theirs) == 1 else max(theirs, key=recency)
            # An older one may not be the visitor's latest, since ClickHouse was asked about its time only.
            if latest.last >= self._complete_from or self._cached(visitor):
                encoded = _encode(latest)
                if visitor not in newest.visits:
                    newest.size += len(encoded) + _ENTRY_BYTES
                newest.visits[visitor] = encoded
                newest.last = max(newest.last, latest.last)
        while generations and (
            generations[-1].last < now - IDLE_SECONDS - _GENERATION_SECONDS
            or sum(generation.size for generation in generations) > budget
        ):
            self._complete_from = max(self._complete_from, generations.pop().last + 1)

    def _cached(self, visitor: int) -> bytes | None:
        for generation in self._generations:
            if encoded := generation.visits.get(visitor):
                return encoded
        return None

    def _stored(
        self, visitors: Collection[int], since: int, until: int, token: str
    ) -> list[tuple[int, Visit]]:
        sql = f"""
            SELECT key, argMax(state, version) FROM {TABLE}
            PREWHERE key IN {integers(visitors)}
            WHERE lane = %s AND last >= %s AND start <= %s AND batch != %s GROUP BY key, id"""
        given = [self._lane.name, since - IDLE_SECONDS, until + IDLE_SECONDS, token]
        found = select(self._install.clickhouse, sql, given, {"String": "bytes"})
        return [(visitor, decode(state)) for visitor, state in found]
