"""Loads one sealed batch at a time. Any step may be cut short or run twice; only `release` moves on."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import Any

from clickhouse_connect.datatypes.base import ClickHouseType
from msgspec.structs import astuple

from ..buffer import lane
from ..buffer.batches import Batch, Batches, Position
from ..hit import Hit, Refusal
from ..install import Install
from ..store.client import INSERT_SETTINGS
from . import receipts
from .open_visits import Changes, OpenVisits
from .rows import COLUMNS, Rows

log = logging.getLogger(__name__)

HITS = "footfall.hits"
# Each slice of a batch has a token of its own, so a sealed batch must be cut the same way after an upgrade.
SLICE_HITS = 16_000


class Loader:
    def __init__(self, install: Install, name: lane.Lane = lane.LIVE) -> None:
        self.batches = Batches(install.redis, name)
        self._install = install
        self._visits = OpenVisits(install.budget.visits >> 20)
        self._types: dict[str, Sequence[ClickHouseType]] = {}  # of each table's columns
        self._visits_at: Position | None = None  # the batch that `_visits` is ready for

    def drain(self) -> None:
        while batch := self.batches.seal():
            self.load(batch)

    def load(self, batch: Batch) -> list[Hit]:
        """Store and release the batch. Returns the hits that it held."""
        clock, hits, refusals, aside = _unpack(batch)
        hits.sort(key=attrgetter("time"))
        self._catch_up(batch.position)
        deleted = self._install.sites.deleted()
        rows = Rows(self._visits, receipts.already_loaded(self._install.clickhouse, hits, batch.token))

        began = time.monotonic()
        with ThreadPoolExecutor(2) as threads:  # ClickHouse takes one slice while the next is made
            inserts = []
            for at in range(0, len(hits), SLICE_HITS):
                made = rows.make(hit for hit in hits[at : at + SLICE_HITS] if hit.site not in deleted)
                inserts.append(threads.submit(self._insert, f"{batch.token}:{at}", HITS, COLUMNS, made))
            kept = receipts.rows(rows.receipted, batch.token, batch.time // 86400)
            changes = Changes.of(clock, rows.visits)
        for insert in inserts:
            insert.result()
        self._insert(batch.token, receipts.TABLE, receipts.COLUMNS, kept)
        refusals += rows.dropped
        counts = [(*astuple(key), count) for key, count in refusals.items() if key.site not in deleted]
        self._insert(batch.token, "footfall.refusals", (*Refusal.__struct_fields__, "hits"), counts)

        totals = {"released": len(hits), "stored": rows.count, "insert_seconds": time.monotonic() - began}
        by_reason = Counter[str](batches=1)
        for refusal, count in refusals.items():
            by_reason[f"refused:{refusal.reason}"] += count
        aside += [lane.encode(lane.Entry(clock, [hit])) for hit in rows.failed]
        self._release(batch, changes, aside, totals | by_reason)
        return hits

    def _catch_up(self, position: Position) -> None:
        """Replay what other loaders, or this one in an earlier life, did to the open visits."""
        at, self._visits_at = self._visits_at, None
        if at is None or at.epoch != position.epoch or at.number > position.number:
            self._visits, at = OpenVisits(self._install.budget.visits >> 20), Position(position.epoch, 0)
        if at != position:
            for number, record in self.batches.saved_visits(at.number, position.number):
                self._visits.apply(number, Changes.unpack(record))
        self._visits_at = position

    def _insert(self, token: str, table: str, columns: Sequence[str], rows: list[Any]) -> None:
        if not rows:
            return
        client = self._install.clickhouse
        if table not in self._types:
            self._types[table] = client.create_insert_context(table, columns).column_types
        settings = {**INSERT_SETTINGS, "insert_deduplication_token": token}
        insert = client.create_insert_context(table, columns, None, self._types[table], settings=settings)
        insert.req_block_size = SLICE_HITS  # smaller blocks have dictionaries that ClickHouse must merge
        client.insert(data=rows, context=insert)
        rows.clear()  # the context is a reference cycle, and would keep them until the next collection

    def _release(self, batch: Batch, changes: Changes, aside: list[bytes], totals: dict[str, float]) -> None:
        epoch, number = batch.position
        keep_from = min(self._visits.oldest_batch, number)
        if self.batches.release(batch, changes.pack(), keep_from, aside, totals):
            self._visits.apply(number, changes)
            self._visits_at = Position(epoch, number + 1)


def _unpack(batch: Batch) -> tuple[int, list[Hit], Counter[Refusal], list[bytes]]:
    hits: list[Hit] = []
    clock, refusals, aside = batch.time, Counter[Refusal](), []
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
