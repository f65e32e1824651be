"""Loads one sealed batch at a time. Any step may be cut short or run twice; only `release` moves on."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from operator import attrgetter
from typing import Any

import msgspec

from ..buffer import lane
from ..buffer.batches import Batch, Batches, Position
from ..hit import Hit, Refusal
from ..install import Install
from ..store.client import INSERT_SETTINGS
from . import receipts
from .open_visits import Changes, OpenVisits
from .rows import COLUMNS, Rows

log = logging.getLogger(__name__)

_encode_lines = msgspec.json.Encoder().encode_lines


class Loader:
    def __init__(self, install: Install, name: lane.Lane = lane.LIVE) -> None:
        self.batches = Batches(install.redis, name)
        self._install = install
        self._visits = OpenVisits(install.settings.visit_memory)
        self._visits_at: Position | None = None  # the batch that `_visits` is ready for

    def drain(self) -> None:
        while batch := self.batches.seal():
            self.load(batch)

    def load(self, batch: Batch) -> list[Hit]:
        """Store and release the batch. Returns the hits that it held."""
        clock, hits, refusals, aside = _unpack(batch)
        held = len(hits)
        if deleted := self._install.sites.deleted():
            hits = [hit for hit in hits if hit.site not in deleted]
            refusals = Counter({key: n for key, n in refusals.items() if key.site not in deleted})
        hits.sort(key=attrgetter("time"))
        self._catch_up(batch.position)
        made = Rows(hits, self._visits, receipts.already_loaded(self._install.clickhouse, hits, batch.token))
        refusals += made.dropped
        aside += [lane.encode(lane.Entry(clock, [hit])) for hit in made.failed]

        began = time.monotonic()
        self._insert(batch, "footfall.hits", COLUMNS, made.rows)
        today = int(batch.last_id.partition("-")[0]) // 86_400_000
        self._insert(
            batch, receipts.TABLE, receipts.COLUMNS, receipts.rows(made.receipted, batch.token, today)
        )
        self._insert(batch, "footfall.refusals", _REFUSAL_COLUMNS, _refusal_rows(refusals))

        totals = Counter[str](released=held, stored=len(made.rows), batches=1)
        for refusal, count in refusals.items():
            totals[f"refused:{refusal.reason}"] += count
        self._release(
            batch,
            Changes.of(clock, made.visits),
            aside,
            {**totals, "insert_seconds": time.monotonic() - began},
        )
        return hits

    def _catch_up(self, position: Position) -> None:
        """Replay what other loaders, or this one in an earlier life, did to the open visits."""
        at, self._visits_at = self._visits_at, None
        if at is None or at.epoch != position.epoch or at.number > position.number:
            self._visits, at = OpenVisits(self._install.settings.visit_memory), Position(position.epoch, 0)
        if at != position:
            for number, record in self.batches.saved_visits(at.number, position.number):
                self._visits.apply(number, Changes.unpack(record))
        self._visits_at = position

    def _insert(self, batch: Batch, table: str, columns: Sequence[str], rows: Sequence[Any]) -> None:
        if rows:
            settings = {**INSERT_SETTINGS, "insert_deduplication_token": batch.token}
            self._install.clickhouse.raw_insert(
                table, columns, _encode_lines(rows), settings, fmt="JSONCompactEachRow"
            )

    def _release(self, batch: Batch, changes: Changes, aside: list[bytes], totals: dict[str, float]) -> None:
        epoch, number = batch.position
        keep_from = min(self._visits.oldest_batch, number)
        if self.batches.release(batch, changes.pack(), keep_from, aside, totals):
            self._visits.apply(number, changes)
            self._visits_at = Position(epoch, number + 1)


def _unpack(batch: Batch) -> tuple[int, list[Hit], Counter[Refusal], list[bytes]]:
    clock, hits, refusals, aside = int(batch.last_id.partition("-")[0]) // 1000, [], Counter[Refusal](), []
    for encoded in batch.entries:
        try:
            entry = lane.decode(encoded)
        except (ValueError, RecursionError):
            log.error("An entry could not be read, and is set aside")
            aside.append(encoded)
            continue
        clock = entry.clock
        hits += entry.hits
        for refusal, count in entry.refusals:
            refusals[refusal] += count
    return clock, hits, refusals, aside


_REFUSAL_COLUMNS = ("site", "day", "reason", "detail", "hits")


def _refusal_rows(refusals: Counter[Refusal]) -> list[tuple[Any, ...]]:
    return [
        (key.site, date(1970, 1, 1) + timedelta(key.day), key.reason, key.detail, count)
        for key, count in refusals.items()
    ]
