"""Makes the visits of hits that were stored before there was a table of visits. It can be interrupted."""

import logging
import secrets
from datetime import date
from functools import partial

from clickhouse_connect.driver import Client

from ..buffer.lane import LIVE
from ..buffer.leases import Leases
from ..install import Install
from ..load import upgrade
from ..store.client import INSERT_SETTINGS, kill_marked, select, spilling, when_memory_allows
from ..store.history import GAPS, HISTORY, visits_of
from ..store.retention import VISITS, kept_days
from . import lanes
from .pause import Pause

log = logging.getLogger(__name__)

_MARK = "footfall-backfill"
# Up to its oldest hits, a site's day may have figures that those do not account for.
_NOTE_EXPIRED_HITS = f"""
INSERT INTO {GAPS} SELECT site, max(day), false
FROM (
    SELECT site, day, sum(pageviews + events + orders) AS summarized
    FROM footfall.summaries WHERE dimension = '' AND day < today() GROUP BY site, day
) AS days
LEFT JOIN (
    SELECT site, day AS oldest, countIf(type IN ('pageview', 'event', 'order')) AS stored
    FROM footfall.hits GROUP BY site, day ORDER BY site, day LIMIT 1 BY site
) AS oldest_days USING site
WHERE toUInt16(oldest) = 0 OR day < oldest OR day = oldest AND summarized > stored
GROUP BY site SETTINGS join_use_nulls = 0"""


def fill_visits(install: Install) -> None:
    """Call it before any loader starts. Another process that calls it meanwhile waits here."""
    client = install.clickhouse
    if not _unfilled_days(client):
        return
    with Leases(install.redis, LIVE.key("backfill")).alone():
        days = _unfilled_days(client)
        if days:
            client.command(_NOTE_EXPIRED_HITS)
        if days and client.command("SELECT count() FROM footfall.hits"):
            _fill_days(install, days)
        else:
            _mark_filled(client, days)


def _fill_days(install: Install, days: list[date]) -> None:
    client = install.clickhouse
    _announce(client)
    with Pause(install).held() as pause:
        # Format 1 may have left a batch half stored, and only the hits can tell its repeats.
        for lane in lanes.find(install.redis).values():
            if upgrade.is_needed(install.redis, lane):
                pause.load_waiting(lane)
        for number, day in enumerate(days, 1):
            log.warning("Making visits from the hits: day %d of %d", number, len(days))
            when_memory_allows(partial(_fill, client, day, install.budget.insert))
            _mark_filled(client, [day])


def _mark_filled(client: Client, days: list[date]) -> None:
    """Not by `client.insert`, which would make `serve` import 50 MB of data frame libraries."""
    sql = f"INSERT INTO {GAPS} SELECT '', arrayJoin({{days:Array(Date)}}), true"
    client.command(sql, {"days": days}, settings=INSERT_SETTINGS)


def _unfilled_days(client: Client) -> list[date]:
    sql = f"SELECT day FROM {GAPS} FINAL WHERE site = '' AND NOT is_filled ORDER BY day"
    return [day for (day,) in select(client, sql, [])]


def _announce(client: Client) -> None:
    log.warning(
        f"Footfall now keeps each visit for {kept_days(client, VISITS)} days: the visitor's hash, the hour, "
        "the place, source and browser, and its pages, events and orders. Addresses, user ids, labels and "
        "properties still end with the hits. To keep visits for less, set FOOTFALL_VISIT_RETENTION_DAYS. "
        "This upgrade may be interrupted, and goes on at the next start."
    )


def _fill(client: Client, day: date, memory: int) -> None:
    """What an interrupted attempt has left goes first. The server may still be running it."""
    kill_marked(client, _MARK, wait=True)
    client.command(
        f"ALTER TABLE {HISTORY} DROP PARTITION '{day}'", settings={"max_partition_size_to_drop": 0}
    )
    settings = {
        **INSERT_SETTINGS,
        **spilling(memory),
        "log_comment": _MARK,
        "insert_deduplication_token": secrets.token_hex(8),
        "max_execution_time": 0,
        "max_threads": 1,
        "max_block_size": 8192,
        "min_insert_block_size_bytes": min(memory // 8, 64 << 20),
    }
    visits = visits_of("footfall.hits", f"visit_day = '{day}'")
    columns = ", ".join(name for name, *_ in client.query(f"DESCRIBE ({visits})").result_rows)
    client.command(f"INSERT INTO {HISTORY} ({columns}) {visits}", settings=settings)
