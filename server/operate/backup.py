"""Backs up a running install, and restores into an empty one, through the servers' ordinary interfaces."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import IO, Any

from msgspec import Struct

from ..buffer import roster
from ..install import Install
from ..store.client import catch_up
from ..store.records import Records, announce_change
from ..store.retention import HITS, VISITS, kept_days, note_expired_visits
from . import archive, lanes, tables
from .archive import Manifest
from .pause import Pause
from .tables import Progress


class _Unfinished(Struct):
    """Marks the rows that a restore has left behind, which the next one may replace."""


def back_up(install: Install, file: IO[bytes], progress: Progress = lambda *_: None) -> Manifest:
    """Every hit that was acknowledged before the call is in the file once: in the tables, or in a lane."""
    client, began = install.clickhouse, datetime.now(UTC)
    schema = tables.require_schema(client), kept_days(client)
    with Pause(install).held() as pause, archive.created(file) as written:
        saved_lanes = [lanes.save(install.redis, name, written) for name in lanes.find(install.redis)]
        saved_tables = {}
        for table, replicated in tables.find(client).items():
            if replicated:
                catch_up(client, [tables.quoted(table)])
            partitions = saved_tables[table] = tables.partitions(client, table)
            for number, partition in enumerate(partitions, 1):
                progress(table, number, len(partitions))
                tables.save(client, table, partition, written)
                pause.confirm()
        pause.confirm()
        manifest = Manifest(
            archive.FORMAT, began, *schema, saved_tables, saved_lanes, kept_days(client, VISITS)
        )
        written.finish(manifest)
    return manifest


def restore(
    install: Install, file: IO[bytes], prepare: Callable[[], None], progress: Progress = lambda *_: None
) -> Manifest:
    """The records go in last, at one stroke. Until then there are no sites, so no hit is acknowledged.

    `prepare` brings the schema up to date. It is called again at the end, when the list of applied
    migrations is the backup's, so that those which came later run on the restored rows.
    """
    redis: Any = install.redis
    with archive.opened(file) as read:
        manifest = read.manifest()
        tables.require_known(manifest.migrations, "backup")
        if tables.RECORDS in tables.find(install.clickhouse):
            _require_empty(install)  # before anything about a wrong target is changed
        prepare()
        _require_fit(install, manifest)
        with Pause(install).held() as pause:
            _require_empty(install)
            roster.await_restore(redis)
            Records(install, "restore", _Unfinished).put("", _Unfinished())
            for lane in lanes.find(redis).values():
                lanes.clear(redis, lane)
            for saved in manifest.lanes:
                lanes.fill(redis, saved, read)
            for table in tables.find(install.clickhouse):
                tables.stage(install, table, manifest.tables.get(table, []), read, progress)
                pause.confirm()
                _require_empty(install)
                tables.swap_in(install, table)
            if 0 < manifest.visit_retention_days < kept_days(install.clickhouse, VISITS):
                note_expired_visits(install.clickhouse, manifest.visit_retention_days)
            announce_change(redis)
            prepare()
            roster.end_restore(redis)  # the backup may have had no sites
            install.publish_sites()
    return manifest


def _require_fit(install: Install, manifest: Manifest) -> None:
    if missing := manifest.tables.keys() - tables.find(install.clickhouse).keys():
        raise ValueError(f"The backup holds tables that must be created first: {', '.join(sorted(missing))}.")
    for kept, wanted, setting in (
        (HITS, manifest.retention_days, "FOOTFALL_RETENTION_DAYS"),
        (VISITS, manifest.visit_retention_days, "FOOTFALL_VISIT_RETENTION_DAYS"),
    ):
        if wanted > (days := kept_days(install.clickhouse, kept)):
            raise ValueError(
                f"The backup keeps {kept.what} for {wanted} days, and this install would delete them "
                f"after {days}. Set {setting}={wanted}."
            )


def _require_empty(install: Install) -> None:
    client = install.clickhouse
    sql = f"SELECT DISTINCT kind FROM {tables.RECORDS} FINAL WHERE body != '' AND kind != 'setup' ORDER BY 1"
    kinds = [kind for (kind,) in client.query(sql).result_rows]
    held = [f"{kind}s" for kind in kinds if kind != "restore"]
    if not kinds and client.query("SELECT 1 FROM footfall.hits LIMIT 1").result_rows:
        held.append("hits")
    if not held and any(install.redis.hvals(roster.KEY)):
        held.append("sites in its Redis")
    if held:
        raise ValueError(
            f"This install is not empty: it has {', '.join(held)}. "
            "Restore into a new FOOTFALL_DATA_DIR, or into a new Redis and ClickHouse."
        )
