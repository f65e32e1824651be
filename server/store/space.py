"""The room that ClickHouse has on its disks."""

from clickhouse_connect.driver import Client

from ..budget import MB

_BESIDE_IT = 4 * MB  # other parts are rewritten at the same time, and each books at least 1 MB

_FREE = """
SELECT min(free_space) FROM system.disks
WHERE name IN (SELECT arrayJoin(disks) FROM system.storage_policies WHERE policy_name = 'default')
    OR name IN (SELECT disk_name FROM system.parts WHERE database = 'footfall')"""
_LARGEST_PART = """
SELECT max(bytes_on_disk) FROM system.parts WHERE active AND database IN ('footfall', 'footfall_private')"""


class NoRoom(ValueError):
    """The disk is too full for what was asked."""


def free_bytes(client: Client) -> int:
    return int(client.query(_FREE).result_rows[0][0])


def require_room_to_rewrite(client: Client) -> None:
    """Before a mutation, such as a deletion. Short of its largest part and a tenth, it waits for ever."""
    needed = client.query(_LARGEST_PART).result_rows[0][0] * 11 // 10 + _BESIDE_IT
    if (free := free_bytes(client)) < needed:
        raise NoRoom(
            f"Nothing was changed: ClickHouse needs {needed // MB + 1:,} MB of free disk to rewrite its "
            f"largest part, and has {free // MB:,} MB. Free some space, or restart with a lower "
            "FOOTFALL_RETENTION_DAYS, which needs none."
        )
