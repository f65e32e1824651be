"""Runs queries within limits, and few at a time, so that reports cannot starve the loader."""

from collections.abc import Sequence
from datetime import timedelta
from threading import BoundedSemaphore
from typing import Any

from clickhouse_connect.driver.exceptions import DatabaseError

from ..install import Install
from .errors import BadQuestion, TooCostly
from .periods import first_whole_day
from .query import Query
from .question import Question
from .sql import Bindings

Row = Sequence[Any]

# Quick looks at the summaries have turns of their own, so that they never wait behind a scan of the hits.
_TURNS = {True: BoundedSemaphore(2), False: BoundedSemaphore(4)}
_LIMITS = {
    159: "takes longer than {0.query_seconds} seconds (FOOTFALL_QUERY_SECONDS)",
    160: "takes longer than {0.query_seconds} seconds (FOOTFALL_QUERY_SECONDS)",
    241: "needs more than {0.query_memory_mb} MB of memory (FOOTFALL_QUERY_MEMORY_MB)",
}


def fetch(install: Install, query: Query) -> Sequence[Row]:
    settings, turn = install.settings, _TURNS[query.reads_hits]
    memory = settings.query_memory_mb * 2**20
    limits = {
        "max_execution_time": settings.query_seconds,
        "max_memory_usage": memory,
        "max_bytes_before_external_group_by": memory // 3,
        "max_query_size": 2**22,
        "join_use_nulls": 0,
    }
    if not turn.acquire(timeout=settings.query_seconds):
        raise TooCostly("Too many reports are running. Try again in a moment.")
    try:
        return install.clickhouse.query(query.sql, query.bind.used_in(query.sql), limits).result_rows
    except DatabaseError as error:
        if error.code not in _LIMITS:
            raise
        limit = _LIMITS[error.code].format(settings)
        raise TooCostly(f"This report {limit}. Try a shorter period, or a filter.") from error
    finally:
        turn.release()


def require_hits(install: Install, question: Question) -> None:
    """Refuse a question about days whose hits may have expired. Days that never had any are no obstacle."""
    days = install.settings.retention_days
    earliest = first_whole_day(question.site, days)
    if question.period.first >= earliest:
        return
    bind = Bindings()
    sql = f"""
        SELECT 1 FROM footfall.summaries WHERE site = {bind(question.site.id)} AND dimension = ''
        AND day BETWEEN {bind(question.period.first)} AND {bind(min(question.period.last, earliest - timedelta(1)))}
        LIMIT 1"""
    if fetch(install, Query(sql, bind)):
        raise BadQuestion(
            f"This question needs single hits, which are kept for {days} days: start on {earliest} or later."
            " Before that, daily summaries answer for one dimension at a time.",
            earliest,
        )
