"""Stores one batch's rows exactly once.

Each insert stamps its rows with how far into the batch it reaches, and ClickHouse stores an insert's rows for
one partition all or not at all. So after any failure, the largest stamp in each partition says what it has.
"""

import logging
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from clickhouse_connect.driver.exceptions import DatabaseError
from msgspec.structs import astuple

from ..buffer.batches import Seal
from ..hit import Hit, Refusal
from ..install import Install
from ..reports.summarize import STREAM
from ..store import retention
from ..store.client import OUT_OF_MEMORY, insert, select
from ..store.history import HISTORY
from ..store.session import Session
from .rows import COLUMNS, Row
from .views import SUMMARY_INPUT

log = logging.getLogger(__name__)

HITS = "footfall.hits"
REFUSALS = "footfall.refusals"

MOST_SLICE_HITS = 16_000

_BYTES_A_HIT = 24 << 10  # what the engine needs at most to summarize an ordinary one
STAMPED = (*COLUMNS, "stream", "stream_position")
_TIME = COLUMNS.index("time")

Slice = Sequence[Row | None]  # None for a hit that is dropped


class Inserts:
    def __init__(self, install: Install, session: Session, seal: Seal, hits: Sequence[Hit]) -> None:
        self.slice_hits = min(install.budget.insert // _BYTES_A_HIT, MOST_SLICE_HITS)
        self._memory = install.budget.insert
        self._install, self._session, self._seal, self._hits = install, session, seal, hits
        self._first = seal.first_position
        self._attempt = self._new_attempt()
        # How many of the batch's hits each partition has: days of hits and of visits, months of summaries.
        self._days: dict[int, int] = {}
        self._months: dict[int, int] = {}
        self._visit_days: dict[date, int] = {}
        self._has_refusals = False
        self._expired = expired_before(install) if hits and hits[0].time < _yesterday() else 0

    def look(self) -> None:
        """Call it first if an earlier attempt may have stored some of the batch."""
        self._attempt = self._new_attempt()
        client, stream, first = self._install.clickhouse, self._seal.stream, self._first
        sql = f"SELECT 1 FROM {REFUSALS} WHERE stream_positions[%s] = %s LIMIT 1"
        self._has_refusals = bool(select(client, sql, [stream, first]))
        if not self._hits:
            return
        sql = f"""
            SELECT intDiv(toUInt32(time), 86400), max(stream_position) FROM {HITS}
            WHERE toDate(time) IN %s AND stream = %s AND stream_position > %s GROUP BY 1"""
        days = [date(1970, 1, 1) + timedelta(day) for day in {hit.time // 86400 for hit in self._hits}]
        found = select(client, sql, [days, stream, first])
        self._days = {day: position - first for day, position in found}
        sql = """
            SELECT toYYYYMM(day), max(stream_position) FROM footfall.summaries
            WHERE site = '' AND dimension = %s AND value = %s AND stream_position > %s GROUP BY 1"""
        found = select(client, sql, [STREAM, stream, first])
        self._months = {month: position - first for month, position in found}
        sql = f"""
            SELECT day, max(stream_position) FROM {HISTORY}
            WHERE site = '' AND source = %s AND stream_position > %s GROUP BY day"""
        found = select(client, sql, [stream, first])
        self._visit_days = {day: position - first for day, position in found}

    def add_hits(self, rows: Slice, start: int) -> None:
        """The rows of the hits from `start` on. Call it in their order."""
        self._splitting(self._store_and_summarize, rows, start)

    def add_refusals(self, refusals: Mapping[Refusal, int]) -> None:
        if not self._has_refusals:
            stamp = {self._seal.stream: self._first}
            rows = [(*astuple(refusal), count, stamp) for refusal, count in refusals.items()]
            self.add(REFUSALS, (*Refusal.__struct_fields__, "hits", "stream_positions"), rows)

    def add(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        """For a table in which a row does no harm twice."""
        self._insert(self._attempt, table, columns, rows)

    def _new_attempt(self) -> str:
        """A token that stops a repeat of the very same request, as a proxy may make.

        A single server may keep the token of an insert that it lost, so each attempt needs its own. Replicas
        commit both together, and there it also stops an insert that another replica is still making.
        """
        return self._seal.token if self._install.settings.clickhouse_cluster else secrets.token_hex(8)

    def _insert(
        self, token: str, table: str, columns: Sequence[str], rows: Sequence[Row], *constants: object
    ) -> None:
        """The constants fill the last columns."""
        if rows:
            data: list[Sequence[Any]] = [
                *zip(*rows, strict=True),
                *([each] * len(rows) for each in constants),
            ]
            settings = self._session.settings | {
                "insert_deduplication_token": token,
                "max_memory_usage": self._memory,
            }
            insert(self._install.clickhouse, table, columns, data, settings)

    def _splitting(self, store: Callable[[Slice, int], None], rows: Slice, start: int) -> None:
        try:
            return store(rows, start)
        except DatabaseError as error:
            if error.code != OUT_OF_MEMORY or len(rows) == 1:
                raise
        log.info("ClickHouse has no room for %d hits at once, so they are split", len(rows))
        self.look()
        half = len(rows) // 2
        self._splitting(store, rows[:half], start)
        return self._splitting(store, rows[half:], start + half)

    def _store_and_summarize(self, rows: Slice, start: int) -> None:
        token, stamp = self._names(start + len(rows))
        # Each view has tokens of its own, so on replicas every attempt has to take the same way.
        has_some = self._days or self._months or self._visit_days
        in_doubt = has_some or self._install.settings.clickhouse_cluster
        if not in_doubt and self._hits[start].time >= self._expired:
            self._insert(token, HITS, STAMPED, [row for row in rows if row], *stamp)  # with its views
            return
        missing = [
            row
            for number, row in enumerate(rows, start)
            if row and row[_TIME] >= self._expired and number >= self._days.get(row[_TIME] // 86400, 0)
        ]
        self._insert(token, HITS, (*STAMPED, "summarized_apart"), missing, *stamp, True)
        self._summarize(rows, start)

    def _summarize(self, rows: Slice, start: int) -> None:
        token, stamp = self._names(start + len(rows))
        marked = [
            (*row, *stamp, _having(self._months, number), _having(self._visit_days, number))
            for number, row in enumerate(rows, start)
            if row
        ]
        self._insert(token, SUMMARY_INPUT, (*STAMPED, "summarized_months", "stored_visit_days"), marked)

    def _names(self, end: int) -> tuple[str, tuple[str, int]]:
        """The token and the stamp of an insert that reaches this far into the batch."""
        return f"{self._attempt}:{end}", (self._seal.stream, self._first + end)


def _having[T](partitions: Mapping[T, int], number: int) -> list[T]:
    """The partitions that have the batch's hit of this number."""
    return [partition for partition, given in partitions.items() if number < given]


def expired_before(install: Install, kept: retention.Expiring = retention.HITS) -> int:
    """The TTL would delete earlier rows at once, so none is stored."""
    return _yesterday() - retention.kept_days(install.clickhouse, kept) * 86400


def _yesterday() -> int:
    return int(time.time()) - 86400
