"""The connection to ClickHouse."""

import struct
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import clickhouse_connect
from clickhouse_connect.datatypes.base import ClickHouseType
from clickhouse_connect.datatypes.registry import get_from_name
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import DatabaseError

OUT_OF_MEMORY = 241
MEMORY_PATIENCE_SECONDS = 120
_NOTHING_TO_KILL = 785

# Defaults move between versions, so what exactly-once loading relies on is spelled out.
INSERT_SETTINGS = {
    "async_insert": 0,
    "insert_deduplicate": 1,
    "deduplicate_blocks_in_dependent_materialized_views": 1,
    "materialized_views_ignore_errors": 0,
    "max_partitions_per_insert_block": 0,  # an imported log can span years
    "optimize_on_insert": 0,  # the rows of a summary come grouped already
}
# An insert must make one part in each partition, also through a view.
_ONE_BLOCK = {
    "max_threads": 1,
    "max_insert_threads": 1,
    "min_insert_block_size_rows_for_materialized_views": 2**40,
    "min_insert_block_size_bytes_for_materialized_views": 2**40,
    "insert_allow_materialized_columns": 1,
}
_LOOKING = {"max_query_size": 2**26, "max_threads": 1, "select_sequential_consistency": 1}


def connect(url: str) -> Client:
    """A client that threads can share, since it has no session."""
    interface = urlsplit(url).scheme  # the client would guess it from the port, and send a password in clear
    client = clickhouse_connect.get_client(
        dsn=url, interface=interface, autogenerate_session_id=False, compress=False
    )
    client.valid_transport_settings = client.valid_transport_settings | {"close_session"}
    return client


def insert(
    client: Client, table: str, columns: Sequence[str], data: list[Sequence[Any]], settings: Mapping[str, Any]
) -> None:
    """Insert the columns' data as one block."""
    types, settings = _column_types(client, table), INSERT_SETTINGS | _ONE_BLOCK | dict(settings)
    context = client.create_insert_context(
        table, columns, None, [types[name] for name in columns], column_oriented=True, settings=settings
    )
    context.req_block_size = len(data[0])
    try:
        client.insert(data=data, context=context)
    finally:
        data.clear()  # the context is a reference cycle, and would keep them until the next collection


@lru_cache(64)
def _column_types(client: Client, table: str) -> dict[str, ClickHouseType]:
    return {name: get_from_name(type) for name, type, *_ in client.query(f"DESCRIBE {table}").result_rows}


def select(
    client: Client,
    sql: str,
    parameters: Sequence[Any] | dict[str, Any],
    formats: dict[str, str] | None = None,
) -> Sequence[Sequence[Any]]:
    """For loaders: it sees every insert that was acknowledged, and leaves the other cores alone."""
    return client.query(sql, parameters, _LOOKING, query_formats=formats).result_rows


def when_memory_allows[T](work: Callable[[], T]) -> T:
    """For work that is safe to do again. Merges may take most of a small server's memory for a while."""
    deadline = time.monotonic() + MEMORY_PATIENCE_SECONDS
    while True:
        try:
            return work()
        except DatabaseError as error:
            if error.code != OUT_OF_MEMORY or time.monotonic() > deadline:
                raise
        time.sleep(1)


def spilling(memory: int) -> dict[str, int]:
    """Settings by which what does not fit in this memory goes through the disk, in pieces that do."""
    return {
        "max_bytes_before_external_group_by": memory // 4,
        "max_bytes_before_external_join": memory // 6,
        "max_size_to_preallocate_for_joins": memory >> 10,  # rows
        "max_size_to_preallocate_for_aggregation": memory >> 10,
        "group_by_two_level_threshold_bytes": min(memory // 24, 50_000_000),
        "temporary_files_buffer_size": min(memory >> 11, 1 << 20),
    }


def integers(values: Collection[int]) -> str:
    """A set for IN. A server limits a bound parameter to 128 KB, and reads a string faster than a list."""
    packed = struct.pack(f"<{len(values)}Q", *values).hex()
    return f"(SELECT arrayJoin(reinterpret(unhex('{packed}'), 'Array(UInt64)')))"


def kill_marked(client: Client, mark: str, *, wait: bool) -> None:
    """Stop the queries, if any, whose setting `log_comment` is the mark."""
    sql = f"KILL QUERY WHERE Settings['log_comment'] = {{mark:String}} {'SYNC' if wait else 'ASYNC'}"
    try:
        client.command(sql, {"mark": mark})
    except DatabaseError as error:
        if error.code != _NOTHING_TO_KILL:
            raise


def catch_up(client: Client, tables: Iterable[str]) -> None:
    """Wait until this replica has all that loaders stored through the others."""
    for table in tables:
        client.command(f"SYSTEM SYNC REPLICA {table} LIGHTWEIGHT")
