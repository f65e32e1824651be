"""How long hits are kept. The table's TTL is the one record of it."""

import logging
import re

from clickhouse_connect.driver import Client

from ..budget import MB
from .space import require_room_to_rewrite

log = logging.getLogger(__name__)

# Where clocks go back, 30 local days are an hour longer than 30 days.
SPARE_HOURS = 1

# A partition is a UTC day. One that was just dropped still has parts, without rows.
_EXPIRED = """
SELECT partition_id, sum(rows), sum(bytes_on_disk) FROM system.parts
WHERE database = 'footfall' AND table = 'hits' AND active AND rows > 0
    AND partition < toString(toDate(now('UTC') - toIntervalHour({hours:UInt32})))
GROUP BY partition_id ORDER BY partition_id"""


def kept_days(client: Client) -> int:
    found = re.search(
        r"TTL \(time \+ toIntervalDay\((\d+)\)", str(client.command("SHOW CREATE footfall.hits"))
    )
    if not found:
        raise ValueError("footfall.hits has a TTL that Footfall did not set. Restore the one that it had.")
    return int(found[1])


def keep(client: Client, days: int, on_cluster: str) -> None:
    """Change the retention. Lowering it rewrites no part, so it works on a full disk.

    Each part then keeps its later date of expiry, and `expire` has to drop it in time.
    """
    before = kept_days(client)
    if days == before:
        return
    if days > before:
        require_room_to_rewrite(client)
    ttl = f"TTL time + INTERVAL {days} DAY + INTERVAL {SPARE_HOURS} HOUR"
    client.command(
        f"ALTER TABLE footfall.hits {on_cluster} MODIFY {ttl}",
        settings={"materialize_ttl_after_modify": int(days > before)},
    )
    if days < before:
        hits, size = _drop_older(client, days)
        log.warning(
            f"The retention is lowered from {before} days to {days}. "
            f"Older hits deleted: {hits:,}, which frees {size / MB:,.1f} MB in a minute or so."
        )


def expire(client: Client) -> None:
    _drop_older(client, kept_days(client))


def _drop_older(client: Client, days: int) -> tuple[int, int]:
    """Returns how many hits went, and their bytes. Replicas follow by themselves."""
    expired = client.query(_EXPIRED, {"hours": 24 * days + SPARE_HOURS}).result_rows
    for partition, _, _ in expired:
        sql = "ALTER TABLE footfall.hits DROP PARTITION ID %s"
        client.command(sql, [partition], settings={"max_partition_size_to_drop": 0})
    return sum(hits for _, hits, _ in expired), sum(size for _, _, size in expired)
