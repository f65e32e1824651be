"""How far back the hits and the visits reach. Part of a period is never given as the whole."""

from collections.abc import Collection
from datetime import date, timedelta
from functools import lru_cache

from ..install import Install
from ..sites import Site
from ..store.history import GAPS
from ..store.retention import VISITS, kept_days
from .errors import BadQuestion, TooCostly
from .periods import clock, first_whole_day
from .query import Query
from .question import Question
from .reader import fetch
from .selection import Table
from .sql import Bindings


def require_kept(
    install: Install, question: Question, tables: Collection[Table], subject: str = "This"
) -> None:
    """Refuse a question about days that these tables have lost. Days without traffic are no obstacle."""
    site, period, today = question.site, question.period, clock(question.site).date()
    limits: list[tuple[date, str]] = []
    if "hits" in tables:
        days = install.retention_days
        limits.append((_earliest_hits(install, site), f"single hits, which are kept for {days} days"))
    if "visits" in tables:
        after_gap = _first_day_of_visits(install, site.id, today)
        days = install.visit_retention_days
        earliest = max(first_whole_day(site, days), after_gap)
        limits.append((earliest, f"single visits, which are kept for {days} days"))
    for earliest, needed in sorted(limits, reverse=True):
        if period.first >= earliest:
            continue
        last_lost = _last_busy_day(install, site.id, before=min(earliest, period.last + timedelta(1)))
        if last_lost and last_lost >= period.first:
            raise BadQuestion(
                f"{subject} needs {needed}: start on {earliest} or later."
                " Before that, daily summaries answer for one dimension at a time.",
                earliest,
            )


def are_hits_kept(install: Install, question: Question) -> bool:
    return question.period.first >= _earliest_hits(install, question.site)


def _earliest_hits(install: Install, site: Site) -> date:
    return _first_day_of_hits(
        install, site.id, first_whole_day(site, install.retention_days), clock(site).date()
    )


@lru_cache(4096)
def _first_day_of_hits(install: Install, site: str, kept_from: date, today: date) -> date:
    """`kept_from`, unless the retention used to be shorter and later days have lost their hits too."""
    bind = Bindings()
    sql = f"SELECT day FROM footfall.hits WHERE site = {bind(site)} ORDER BY site, day LIMIT 1"
    oldest = min([today, *(day for (day,) in fetch(install, Query(sql, bind)))])
    lost = _last_busy_day(install, site, before=oldest)
    if not lost or lost < kept_from:
        return kept_from
    # Expiry may have begun on the day after, too.
    return min(today, lost + timedelta(2 if lost + timedelta(1) == oldest else 1))


@lru_cache(4096)
def _first_day_of_visits(install: Install, site: str, _today: date) -> date:
    """Days may lack their visits because they are from before the upgrade, or a shorter retention."""
    if not kept_days(install.clickhouse, VISITS):
        raise TooCostly("Footfall is being upgraded. Try again soon.")
    bind = Bindings()
    sql = f"""
        SELECT countIf(site = ''), max(day) FROM {GAPS} FINAL
        WHERE site IN ('', {bind(site)}) AND NOT is_filled"""
    ((unfilled, last_lost),) = fetch(install, Query(sql, bind))
    if unfilled:
        raise TooCostly(f"Footfall is being upgraded, with {unfilled} days of hits to go. Try again soon.")
    first: date = last_lost + timedelta(1)
    return first


def _last_busy_day(install: Install, site: str, before: date) -> date | None:
    bind = Bindings()
    where = f"site = {bind(site)} AND dimension = '' AND day < {bind(before)}"
    sql = f"SELECT maxOrNull(day) FROM footfall.summaries WHERE {where}"
    day: date | None = fetch(install, Query(sql, bind))[0][0]
    return day
