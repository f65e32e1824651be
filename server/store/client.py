"""The connection to ClickHouse."""

from urllib.parse import urlsplit

import clickhouse_connect
from clickhouse_connect.driver import Client

# Defaults move between versions, so what exactly-once loading relies on is spelled out.
INSERT_SETTINGS = {
    "async_insert": 0,
    "insert_deduplicate": 1,
    "deduplicate_blocks_in_dependent_materialized_views": 1,
    "materialized_views_ignore_errors": 0,
    "max_partitions_per_insert_block": 0,  # an imported log can span years
    "optimize_on_insert": 0,  # the rows of a summary come grouped already
}


def connect(url: str) -> Client:
    """A client that threads can share, since it has no session."""
    interface = urlsplit(url).scheme  # the client would guess it from the port, and send a password in clear
    return clickhouse_connect.get_client(
        dsn=url, interface=interface, autogenerate_session_id=False, compress=False
    )
