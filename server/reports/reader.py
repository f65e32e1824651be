"""Runs queries within limits, and few at a time, so that reports cannot starve the loader."""

import time
from collections.abc import Sequence
from functools import cache
from threading import BoundedSemaphore
from typing import Any

from clickhouse_connect.driver.exceptions import DatabaseError

from ..install import Install
from ..store.client import OUT_OF_MEMORY, spilling
from .cancellation import cancellable
from .errors import BadQuestion, TooCostly
from .query import Query

Row = Sequence[Any]

QUERY_SETTINGS: dict[str, Any] = {
    "max_query_size": 2**22,
    "join_use_nulls": 0,
    "readonly": 2,  # only then does ClickHouse cancel a query whose client has gone
    "preferred_block_size_bytes": 0,
    "do_not_merge_across_partitions_select_final": 1,
    "apply_mutations_on_fly": 1,  # a struck order
    "use_skip_indexes_if_final": 1,
    "use_skip_indexes_if_final_exact_mode": 1,  # with all pieces of the visits that an index finds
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
    turn = _turns(query.is_long, memory >= ROOMY_BYTES)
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
    # Each block goes through its column's whole dictionary, which for paths is as long as a usual block.
    return spilling(memory) | {"max_block_size": 2**19 if memory >= ROOMY_BYTES else memory >> 13}


@cache
def _turns(is_long: bool, roomy: bool) -> BoundedSemaphore:
    """Summaries and samples have turns of their own, so they never wait behind a long scan."""
    return BoundedSemaphore((1 if is_long else 2) * (2 if roomy else 1))
