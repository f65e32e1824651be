"""Runs queries within limits, and few at a time, so that reports cannot starve the loader."""

import time
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache, lru_cache
from threading import BoundedSemaphore
from typing import Any

from clickhouse_connect.driver.exceptions import DatabaseError

from ..install import Install
from ..store.client import OUT_OF_MEMORY
from .cancellation import cancellable
from .errors import BadQuestion, TooCostly
from .periods import clock, first_whole_day
from .query import Query, beyond_summaries
from .question import Question
from .sql import Bindings

Row = Sequence[Any]

QUERY_SETTINGS: dict[str, Any] = {
    "max_query_size": 2**22,
    "join_use_nulls": 0,
    "readonly": 2,  # only then does ClickHouse cancel a query whose client has gone
    "preferred_block_size_bytes": 0,
}

ROOMY_BYTES = 1 << 30  # with less for a query, fewer run at once
_BAD_REGEX = 427
_LIMITS = {
    159: "takes longer than {0.query_seconds} seconds (FOOTFALL_QUERY_SECONDS)",
    160: "takes longer than {0.query_seconds} seconds (FOOTFALL_QUERY_SECONDS)",
    OUT_OF_MEMORY: "needs more than {1} MB of memory (FOOTFALL_QUERY_MEMORY_MB)",
}


def fetch(install: Install, query: Query) -> Sequence[Row]:
    settings, memory = install.settings, install.budget.query
    turn = _turns(query.reads_hits, memory >= ROOMY_BYTES)
    if not turn.acquire(timeout=settings.query_seconds):
        raise TooCostly("Too many reports are running. Try again in a moment.")
    try:
        return _run(install, query)
    except DatabaseError as error:
        if error.code == _BAD_REGEX:
            raise BadQuestion("A filter's regular expression cannot be read. Its syntax is RE2's.") from error
        if error.code not in _LIMITS:
            raise
        limit = _LIMITS[error.code].format(settings, memory >> 20)
        raise TooCostly(f"This report {limit}. Try a shorter period, or a filter.") from error
    finally:
        turn.release()


def _run(install: Install, query: Query) -> Sequence[Row]:
    memory = install.budget.query
    limits = QUERY_SETTINGS | {
        "max_execution_time": install.settings.query_seconds,
        "max_memory_usage": memory,
    }

    def run(settings: dict[str, Any]) -> Sequence[Row]:
        with cancellable() as marked:
            return install.clickhouse.query(
                query.sql, query.bind.used_in(query.sql), settings | marked
            ).result_rows

    try:
        return run(limits | _within(memory))
    except DatabaseError as error:
        if error.code != OUT_OF_MEMORY:
            raise
    # ClickHouse has misjudged when to use the disk, or an insert or a merge has taken its memory just now.
    time.sleep(1)
    return run(limits | _within(memory // 3))


def _within(memory: int) -> dict[str, int]:
    """What does not fit goes through the disk, in pieces that do."""
    return {
        "max_bytes_before_external_group_by": memory // 4,
        "max_bytes_before_external_join": memory // 6,
        "max_size_to_preallocate_for_joins": memory >> 10,  # rows
        "max_size_to_preallocate_for_aggregation": memory >> 10,
        "group_by_two_level_threshold_bytes": min(memory // 24, 50_000_000),
        "temporary_files_buffer_size": min(memory >> 11, 1 << 20),
        # Each block goes through its column's whole dictionary, which for paths is as long as a usual block.
        "max_block_size": 2**19 if memory >= ROOMY_BYTES else memory >> 13,
    }


@cache
def _turns(reads_hits: bool, roomy: bool) -> BoundedSemaphore:
    """Quick looks at the summaries have turns of their own, so they never wait behind a scan of the hits."""
    return BoundedSemaphore((1 if reads_hits else 2) * (2 if roomy else 1))


def require_hits(install: Install, question: Question) -> None:
    """Refuse a question about days whose hits may have expired. Days that never had any are no obstacle."""
    site, period, days = question.site, question.period, install.retention_days
    earliest = _first_intact_day(install, site.id, first_whole_day(site, days), clock(site).date())
    if period.first >= earliest:
        return
    last_lost = _last_busy_day(install, site.id, before=min(earliest, period.last + timedelta(1)))
    if last_lost and last_lost >= period.first:
        metrics = ", ".join(beyond_summaries(question)) or "visits"
        raise BadQuestion(
            f"Counting {metrics} this way needs single hits, which are kept for {days} days: start on"
            f" {earliest} or later. Before that, daily summaries answer for one dimension at a time.",
            earliest,
        )


@lru_cache(4096)
def _first_intact_day(install: Install, site: str, kept_from: date, today: date) -> date:
    """`kept_from`, unless the retention used to be shorter and later days have lost their hits too."""
    bind = Bindings()
    sql = f"SELECT day FROM footfall.hits WHERE site = {bind(site)} ORDER BY site, day LIMIT 1"
    oldest = min([today, *(day for (day,) in fetch(install, Query(sql, bind)))])
    lost = _last_busy_day(install, site, before=oldest)
    if not lost or lost < kept_from:
        return kept_from
    # Expiry may have begun on the day after, too.
    return min(today, lost + timedelta(2 if lost + timedelta(1) == oldest else 1))


def _last_busy_day(install: Install, site: str, before: date) -> date | None:
    bind = Bindings()
    where = f"site = {bind(site)} AND dimension = '' AND day < {bind(before)}"
    sql = f"SELECT maxOrNull(day) FROM footfall.summaries WHERE {where}"
    day: date | None = fetch(install, Query(sql, bind))[0][0]
    return day
