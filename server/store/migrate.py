"""Numbered migrations. Each statement is safe to run again, so a killed or concurrent run needs no lock."""

from importlib.resources import files
from string import Template

from clickhouse_connect.driver import Client

from ..settings import Settings
from . import retention

# ClickHouse ignores a deduplication token unless the table remembers its latest parts.
REMEMBERED_PARTS = 20_000
# A replicated table also forgets by age, after an hour by default. A batch can be in doubt for longer.
REMEMBERED_SECONDS = 3650 * 86400


class NewerFormat(ValueError):
    """The data was written by a later Footfall."""


def expand(sql: str, settings: Settings) -> str:
    """Fill in `$on_cluster`, `$replicated`, `$durable` and its part `$deduplication`.

    This is the one place that picks the table engine.
    """
    cluster = settings.clickhouse_cluster
    if cluster:
        deduplication = (
            f"replicated_deduplication_window = {REMEMBERED_PARTS}, "
            f"replicated_deduplication_window_seconds = {REMEMBERED_SECONDS}"
        )
    else:
        deduplication = f"non_replicated_deduplication_window = {REMEMBERED_PARTS}"
    return Template(sql).safe_substitute(
        on_cluster=f"ON CLUSTER '{cluster}'" if cluster else "",
        replicated="Replicated" if cluster else "",
        deduplication=deduplication,
        durable=f"{deduplication}, fsync_after_insert = 1, fsync_part_directory = 1, "
        "min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30, default_compression_codec = 'ZSTD(1)'",
    )


def migrate(client: Client, settings: Settings) -> None:
    """Bring the schema and the retention up to date."""

    def run(script: str) -> None:
        for statement in expand(script, settings).split(";\n"):
            if statement.strip():
                client.command(statement)

    run("""
        CREATE DATABASE IF NOT EXISTS footfall $on_cluster;
        CREATE DATABASE IF NOT EXISTS footfall_private $on_cluster;
        CREATE TABLE IF NOT EXISTS footfall_private.migrations $on_cluster (name String)
        ENGINE = ${replicated}ReplacingMergeTree ORDER BY name SETTINGS $durable;
    """)
    applied = {name for (name,) in client.query("SELECT name FROM footfall_private.migrations").result_rows}
    scripts = {file.name: file for file in (files(__package__) / "migrations").iterdir()}
    if unknown := applied - scripts.keys():
        raise NewerFormat(f"This data was written by a newer Footfall ({max(unknown)}). Upgrade to open it.")
    for name in sorted(scripts.keys() - applied):
        run(scripts[name].read_text("utf-8"))
        client.command("INSERT INTO footfall_private.migrations SELECT %s", [name])
    retention.apply(client, settings, expand("$on_cluster", settings))
