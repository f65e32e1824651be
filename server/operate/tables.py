"""Every table in ClickHouse: finding them, and copying them to and from a backup."""

import secrets
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from importlib.resources import files
from shutil import copyfileobj
from typing import IO

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.binding import quote_identifier
from clickhouse_connect.driver.exceptions import DatabaseError
from urllib3.exceptions import HTTPError

from ..install import Install
from ..store.client import INSERT_SETTINGS, OUT_OF_MEMORY
from ..store.migrate import NewerFormat, expand
from .archive import Archive

Progress = Callable[[str, int, int], None]  # the table, which of its partitions is next, and of how many

RECORDS = "footfall_private.records"
STAGING = "footfall_private.restoring"
_PIECE_BYTES = 1 << 20
OURS = "database IN ('footfall', 'footfall_private')"

# One thread keeps the rows in their order, in which they compress well, and leaves cores for the collector.
_READING = {"max_threads": 1, "max_execution_time": 0, "apply_mutations_on_fly": 1}
_WRITING = {**INSERT_SETTINGS, "input_format_skip_unknown_fields": 0, "max_insert_threads": 1}
# ClickHouse does not see how large distinct counts are, so only their rows can bound a block.
_STATE_ROW_BYTES, _STATE_BLOCK_ROWS, _BLOCK_ROWS = 64 << 10, 256, 16_384
_FEWEST_BLOCK_ROWS = 16
_MOST_SHRINKING = 8
_MERGE_SECONDS = 60
_ANY_SIZE = {"max_table_size_to_drop": 0, "max_partition_size_to_drop": 0}


def find(client: Client) -> dict[str, bool]:
    """Whether each is replicated. The records come last, since they name the sites that the rest is about."""
    sql = f"""
        SELECT database || '.' || name AS table, engine LIKE 'Replicated%' FROM system.tables
        WHERE {OURS} AND engine LIKE '%MergeTree' AND table != '{STAGING}'
        ORDER BY table = '{RECORDS}', table"""
    return {table: bool(replicated) for table, replicated in client.query(sql).result_rows}


def require_schema(client: Client) -> list[str]:
    """The migrations that have been applied. ValueError if there is none, or one is from the future."""
    if RECORDS not in find(client):
        raise ValueError("There is no Footfall data here. Use the FOOTFALL_* settings that `serve` has.")
    sql = "SELECT DISTINCT name FROM footfall_private.migrations ORDER BY name"
    applied = [name for (name,) in client.query(sql).result_rows]
    require_known(applied, "data")
    return applied


def require_known(migrations: Sequence[str], what: str) -> None:
    known = {file.name for file in (files("footfall.store") / "migrations").iterdir()}
    if unknown := set(migrations) - known:
        raise NewerFormat(
            f"This {what} was written by a newer Footfall ({max(unknown)}). Upgrade to open it."
        )


def partitions(client: Client, table: str) -> list[str]:
    sql = (
        "SELECT DISTINCT partition_id FROM system.parts "
        "WHERE active AND database || '.' || table = {table:String} ORDER BY 1"
    )
    return [id for (id,) in client.query(sql, {"table": table}).result_rows]


def save(client: Client, table: str, partition: str, archive: Archive) -> None:
    """Where a few rows are very large, such as long visits, it starts over in smaller blocks."""
    usual = _STATE_BLOCK_ROWS if _has_states(client, table) else _BLOCK_ROWS
    for block_rows in (usual, usual // 8):
        try:
            return _save(client, table, partition, archive, block_rows)
        except ConnectionError, DatabaseError:  # an error in mid-answer does not say which it is
            time.sleep(1)
    return _save(client, table, partition, archive, _FEWEST_BLOCK_ROWS)


def _save(client: Client, table: str, partition: str, archive: Archive, block_rows: int) -> None:
    """The Native format names its columns, and carries aggregate states as they are."""
    sql = f"SELECT * FROM {quoted(table)} WHERE _partition_id = {{partition:String}}"
    settings = _READING | {"max_block_size": block_rows}
    try:
        with (
            client.raw_stream(sql, {"partition": partition}, settings, fmt="Native") as rows,
            archive.writing(_member(table, partition)) as member,
        ):
            copyfileobj(rows, member, _PIECE_BYTES)
    except HTTPError as error:
        raise ConnectionError(f"ClickHouse broke off while sending {table}: {error}") from error


def stage(install: Install, table: str, saved: Sequence[str], archive: Archive, progress: Progress) -> None:
    """Fill a twin of the table. No materialized view watches the twin, so nothing is summarized again."""
    _run(install, f"DROP TABLE IF EXISTS {STAGING} $on_cluster SYNC")
    _run(install, f"CREATE TABLE {STAGING} $on_cluster AS {quoted(table)}")
    has_states = _has_states(install.clickhouse, table)
    for number, partition in enumerate(saved, 1):
        progress(table, number, len(saved))
        _stage_partition(install, table, partition, archive, has_states, install.budget.insert)


def _stage_partition(
    install: Install, table: str, partition: str, archive: Archive, has_states: bool, memory: int
) -> None:
    """Where merges leave too little memory, it starts over without its own, in smaller blocks."""
    settings = _WRITING | {
        "min_insert_block_size_rows": memory // _STATE_ROW_BYTES if has_states else 500_000,
        "min_insert_block_size_bytes": min(memory // 8, 64 << 20),
        # With a token, two blocks that happen to be equal are both kept.
        "insert_deduplication_token": secrets.token_hex(8),
    }
    try:
        with archive.reading(_member(table, partition)) as member:
            install.clickhouse.raw_insert(STAGING, None, _pieces(member), settings, fmt="Native")
    except DatabaseError as error:
        if error.code != OUT_OF_MEMORY or memory < install.budget.insert // _MOST_SHRINKING:
            raise
        install.clickhouse.command(f"SYSTEM STOP MERGES {STAGING}")
        _await_merges(install.clickhouse)
        install.clickhouse.command(
            f"ALTER TABLE {STAGING} DROP PARTITION ID %s", [partition], settings=_ANY_SIZE
        )
        _stage_partition(install, table, partition, archive, has_states, memory // 2)


def _await_merges(client: Client) -> None:
    for _ in range(_MERGE_SECONDS):
        time.sleep(1)
        with suppress(DatabaseError):  # even this may find no memory
            if not client.command("SELECT count() FROM system.merges"):
                return


def swap_in(install: Install, table: str) -> None:
    """Give the table its twin's rows, by hard links. For a table without partitions, it is atomic."""
    staged = partitions(install.clickhouse, STAGING)
    if staged == ["all"]:
        _run(install, f"ALTER TABLE {quoted(table)} REPLACE PARTITION ID 'all' FROM {STAGING}")
    else:
        _run(install, f"TRUNCATE TABLE {quoted(table)}")
        if staged:
            _run(install, f"ALTER TABLE {quoted(table)} ATTACH PARTITION ALL FROM {STAGING}")
    _run(install, f"DROP TABLE {STAGING} $on_cluster SYNC")


def _has_states(client: Client, table: str) -> bool:
    columns = client.query(f"DESCRIBE {quoted(table)}").result_rows
    return any(type.startswith("AggregateFunction") for _, type, *_ in columns)


def _run(install: Install, sql: str) -> None:
    install.clickhouse.command(expand(sql, install.settings), settings=_ANY_SIZE)


def _pieces(member: IO[bytes]) -> Generator[bytes]:
    while piece := member.read(_PIECE_BYTES):
        yield piece


def _member(table: str, partition: str) -> str:
    return f"tables/{table}/{partition}.native"


def quoted(table: str) -> str:
    return ".".join(map(quote_identifier, table.split(".", 1)))
