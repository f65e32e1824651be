"""Stores one batch's rows exactly once.

Each insert stamps its rows with how far into the batch it reaches, and ClickHouse stores an insert's rows for
one partition all or not at all. So after any failure, the largest stamp in each partition says what it has.
"""

import logging
import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any

from clickhouse_connect.driver.exceptions import DatabaseError
from msgspec.structs import astuple

from ..buffer.batches import Seal
from ..hit import Hit, Refusal
from ..install import Install
from ..reports.summaries import STREAM, SUMMARY_INPUT
from ..store.client import OUT_OF_MEMORY, insert, select
from ..store.retention import kept_days
from ..store.session import Session
from .rows import COLUMNS, Row

log = logging.getLogger(__name__)

HITS = "footfall.hits"
REFUSALS = "footfall.refusals"

MOST_SLICE_HITS = 16_000

_BYTES_A_HIT = 24 << 10  # what the engine needs at most to summarize an ordinary one
_HITS_A_BATCH = 1 << 24  # positions that each batch has to itself
_STAMPED = (*COLUMNS, "stream", "stream_position")
_TIME = COLUMNS.index("time")


class Inserts:
    def __init__(self, install: Install, session: Session, seal: Seal, hits: Sequence[Hit]) -> None:
        self.slice_hits = min(install.budget.insert // _BYTES_A_HIT, MOST_SLICE_HITS)
        self._install, self._session, self._seal, self._hits = install, session, seal, hits
        self._first = seal.number * _HITS_A_BATCH
        self._attempt = self._new_attempt()
        # How many of the batch's hits each partition has been given: days of hits, and months of summaries.
        self._days: dict[int, int] = {}
        self._months: dict[int, int] = {}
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
            WHERE time BETWEEN %s AND %s AND stream = %s AND stream_position > %s GROUP BY 1"""
        found = select(client, sql, [self._hits[0].time, self._hits[-1].time, stream, first])
        self._days = {day: position - first for day, position in found}
        sql = """
            SELECT toYYYYMM(day), max(stream_position) FROM footfall.summaries
            WHERE site = '' AND dimension = %s AND value = %s AND stream_position > %s GROUP BY 1"""
        found = select(client, sql, [STREAM, stream, first])
        self._months = {month: position - first for month, position in found}

    def add_hits(self, rows: Sequence[Row | None], start: int) -> None:
        """The rows of the hits from `start` on, with None for a dropped one. Call it in their order."""
        try:
            self._add_hits(rows, start)
        except DatabaseError as error:
            if error.code != OUT_OF_MEMORY or len(rows) == 1:
                raise
        else:
            return
        log.info("ClickHouse has no room for %d hits at once, so they are split", len(rows))
        self.look()
        half = len(rows) // 2
        self.add_hits(rows[:half], start)
        self.add_hits(rows[half:], start + half)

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
                "max_memory_usage": self._install.budget.insert,
            }
            insert(self._install.clickhouse, table, columns, data, settings)

    def _add_hits(self, rows: Sequence[Row | None], start: int) -> None:
        stamp = self._seal.stream, self._first + start + len(rows)
        token = f"{self._attempt}:{start + len(rows)}"
        if not self._days and not self._months and self._hits[start].time >= self._expired:
            self._insert(
                token, HITS, _STAMPED, [row for row in rows if row], *stamp
            )  # a view summarizes them
            return
        numbered = [(number, row) for number, row in enumerate(rows, start) if row]
        missing = [
            row
            for number, row in numbered
            if row[_TIME] >= self._expired and number >= self._days.get(row[_TIME] // 86400, 0)
        ]
        self._insert(token, HITS, (*_STAMPED, "summarized_apart"), missing, *stamp, True)
        months = self._months.items()
        marked = [
            (*row, *stamp, [month for month, has in months if number < has]) for number, row in numbered
        ]
        self._insert(token, SUMMARY_INPUT, (*_STAMPED, "summarized_months"), marked)


def expired_before(install: Install) -> int:
    """The TTL would delete earlier hits at once, so they only go into the summaries."""
    return _yesterday() - kept_days(install.clickhouse) * 86400


def _yesterday() -> int:
    return int(time.time()) - 86400
