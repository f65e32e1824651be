"""Deleting what is stored about a site."""

from clickhouse_connect.driver import Client

from ..settings import Settings
from .migrate import expand

_TABLES_WITH_SITES = """
SELECT database, name FROM system.tables
WHERE database IN ('footfall', 'footfall_private') AND engine LIKE '%MergeTree'
  AND (database, name) IN (SELECT database, table FROM system.columns WHERE name = 'site')
"""


def erase_site(client: Client, settings: Settings, site_id: str) -> None:
    """Rewrites the parts, so the rows leave the disk too. ClickHouse finishes it even if we are cut off."""
    for database, table in client.query(_TABLES_WITH_SITES).result_rows:
        sql = expand(
            f"ALTER TABLE {database}.{table} $on_cluster DELETE WHERE site = {{site:String}}", settings
        )
        client.command(sql, {"site": site_id}, settings={"mutations_sync": 1})
