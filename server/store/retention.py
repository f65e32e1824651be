"""How long hits and visits are kept. Each table's TTL is the one record of it."""

import logging
import re
from typing import NamedTuple

from clickhouse_connect.driver import Client

from ..budget import MB
from ..settings import Settings
from .history import GAPS, HISTORY
from .space import require_room_to_rewrite

log = logging.getLogger(__name__)

HIT_DAYS, VISIT_DAYS = 30, 762  # by default; the second is 25 months
# Where clocks go back, 30 local days are an hour longer than 30 days.
SPARE_HOURS = 1


class Expiring(NamedTuple):
    """A table with a partition a day."""

    what: str
    table: str
    time: str
    spare_hours: int


HITS = Expiring("hits", "footfall.hits", "time", SPARE_HOURS)
# A day's hits may belong to visits of the day before, and the site's zone may be behind UTC.
VISITS = Expiring("visits", HISTORY, "toDateTime(day, 'UTC')", 48)

# A partition that was just dropped still has parts, without rows.
_EXPIRED = """
SELECT partition_id, sum(rows), sum(bytes_on_disk) FROM system.parts
WHERE database || '.' || table = {table:String} AND active AND rows > 0
    AND partition < toString(toDate(now('UTC') - toIntervalHour({hours:UInt32})))
GROUP BY partition_id ORDER BY partition_id"""


def kept_days(client: Client, kept: Expiring = HITS) -> int:
    """0 for a table of visits that has just been made, or is yet to be."""
    sql = "SELECT any(engine_full) FROM system.tables WHERE database || '.' || name = %s"
    engine = client.query(sql, [kept.table]).result_rows[0][0]
    if found := re.search(r"TTL \(.+? \+ toIntervalDay\((\d+)\)", engine):
        return int(found[1])
    if kept == VISITS and " TTL " not in engine:
        return 0
    raise ValueError(f"{kept.table} has a TTL that Footfall did not set. Restore the one that it had.")


def apply(client: Client, settings: Settings, on_cluster: str) -> None:
    """A command that is run without the settings must not delete what longer ones have kept."""
    hit_days = settings.retention_days or kept_days(client)
    if 0 < settings.visit_retention_days < hit_days:
        raise ValueError(
            f"Visits cannot be kept for less than the {hit_days} days of their hits. "
            "Raise FOOTFALL_VISIT_RETENTION_DAYS, or lower FOOTFALL_RETENTION_DAYS too."
        )
    before = kept_days(client, VISITS)
    at_first = hit_days if hit_days < HIT_DAYS else VISIT_DAYS  # who keeps fewer hits wants to keep less
    visit_days = settings.visit_retention_days or max(before or at_first, hit_days)
    if 0 < before < visit_days:
        note_expired_visits(client, before)
    _keep(client, HITS, hit_days, on_cluster)
    _keep(client, VISITS, visit_days, on_cluster)


def note_expired_visits(client: Client, days: int) -> None:
    """Before they are kept for longer than these days, so that reports do not take the lost ones for none."""
    sql = f"""
        INSERT INTO {GAPS} SELECT site, max(day), false FROM footfall.summaries
        WHERE dimension = '' AND day < today() - {days:d} GROUP BY site"""
    client.command(sql)


def expire(client: Client) -> None:
    for kept in (HITS, VISITS):
        if days := kept_days(client, kept):
            _drop_older(client, kept, days)


def _keep(client: Client, kept: Expiring, days: int, on_cluster: str) -> None:
    """Change the retention. Lowering it rewrites no part, so it works on a full disk.

    Each part then keeps its later date of expiry, and `expire` has to drop it in time.
    """
    before = kept_days(client, kept)
    if days == before:
        return
    is_raised = 0 < before < days
    if is_raised:
        require_room_to_rewrite(client)
    ttl = f"TTL {kept.time} + INTERVAL {days} DAY + INTERVAL {kept.spare_hours} HOUR"
    client.command(
        f"ALTER TABLE {kept.table} {on_cluster} MODIFY {ttl}",
        settings={"materialize_ttl_after_modify": int(is_raised)},
    )
    if days < before:
        rows, size = _drop_older(client, kept, days)
        log.warning(
            f"The retention is lowered from {before} days to {days}. "
            f"Older {kept.what} deleted: {rows:,}, which frees {size / MB:,.1f} MB in a minute or so."
        )


def _drop_older(client: Client, kept: Expiring, days: int) -> tuple[int, int]:
    """Returns how many rows went, and their bytes. Replicas follow by themselves."""
    expired = client.query(_EXPIRED, {"table": kept.table, "hours": 24 * days + kept.spare_hours}).result_rows
    for partition, _, _ in expired:
        sql = f"ALTER TABLE {kept.table} DROP PARTITION ID %s"
        client.command(sql, [partition], settings={"max_partition_size_to_drop": 0})
    return sum(rows for _, rows, _ in expired), sum(size for _, _, size in expired)
