"""How long hits are kept. The table's TTL is the one record of it."""

import re

from clickhouse_connect.driver import Client

# Where clocks go back, 30 local days are an hour longer than 30 days.
SPARE_HOURS = 1


def ttl(days: int) -> str:
    return f"TTL time + INTERVAL {days} DAY + INTERVAL {SPARE_HOURS} HOUR"


def kept_days(client: Client) -> int:
    found = re.search(
        r"TTL \(time \+ toIntervalDay\((\d+)\)", str(client.command("SHOW CREATE footfall.hits"))
    )
    if not found:
        raise ValueError("footfall.hits has a TTL that Footfall did not set. Restore the one that it had.")
    return int(found[1])
