import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from footfall.app import prepare
from footfall.embedded import services
from footfall.install import Install
from footfall.load.rows import COLUMNS
from footfall.settings import Settings
from footfall.store import retention
from footfall.store.migrate import NewerFormat, expand, migrate


@pytest.fixture
def blank(tmp_path):
    with services(Settings(data_dir=str(tmp_path))) as settings, closing(Install(settings)) as install:
        yield install


def schema(install):
    sql = (
        "SELECT create_table_query FROM system.tables WHERE database LIKE 'footfall%' ORDER BY database, name"
    )
    return install.clickhouse.query(sql).result_rows


def test_nodes_that_start_together_or_after_a_killed_migration_get_the_same_schema(blank, install):
    with ThreadPoolExecutor(3) as nodes:
        list(nodes.map(prepare, [blank] * 3))
    assert schema(blank) == schema(install)
    blank.clickhouse.command("TRUNCATE footfall_private.migrations")
    blank.clickhouse.command("DROP TABLE footfall_private.receipts")
    prepare(blank)
    assert schema(blank) == schema(install)


def test_a_newer_format_is_refused(blank):
    prepare(blank)
    blank.clickhouse.insert("footfall_private.migrations", [["9999_future.sql"]])
    with pytest.raises(NewerFormat, match="newer Footfall"):
        prepare(blank)


def test_the_loader_fills_every_column_that_has_no_default(install):
    sql = "SELECT name FROM system.columns WHERE (database, table, default_kind) = ('footfall', 'hits', '')"
    assert {name for (name,) in install.clickhouse.query(sql).result_rows} == set(COLUMNS) - {"page_seconds"}


def test_a_cluster_gets_replicated_tables():
    sql = expand("$on_cluster ${replicated}MergeTree $durable", Settings(clickhouse_cluster="main"))
    assert sql.startswith("ON CLUSTER 'main' ReplicatedMergeTree replicated_deduplication_window")


def test_every_replicated_table_is_told_to_keep_its_tokens_for_years(blank, monkeypatch):
    """No test server replicates, so the cluster's settings are tried on plain tables."""
    prepare(blank)
    blank.clickhouse.command("TRUNCATE footfall_private.migrations")  # as tables made earlier would be
    blank.clickhouse.command("DROP TABLE footfall_private.orders")  # which came after the setting
    for table in ("footfall.visit_history", "footfall_private.visit_gaps"):
        blank.clickhouse.command(f"DROP TABLE {table}")
    cluster = Settings(clickhouse_cluster="main")

    def with_the_clusters_settings(sql, settings):
        return expand(
            re.sub(r"\$deduplication|\$durable", lambda name: expand(name[0], cluster), sql), settings
        )

    monkeypatch.setattr("footfall.store.migrate.expand", with_the_clusters_settings)
    prepare(blank)
    setting = "replicated_deduplication_window_seconds = 315360000"
    assert {setting in sql for (sql,) in schema(blank) if "MergeTree" in sql} == {True}
    assert setting in expand("$durable", cluster)


def test_the_retention_setting_changes_the_ttl_and_its_absence_does_not(blank):
    migrate(blank.clickhouse, replace(blank.settings, retention_days=90))
    migrate(blank.clickhouse, blank.settings)
    assert "toIntervalDay(90)" in blank.clickhouse.command("SHOW CREATE TABLE footfall.hits")


def test_a_lower_retention_drops_whole_days_and_rewrites_no_part(blank):
    def ages():
        sql = "SELECT toUInt8(site) FROM footfall.hits ORDER BY 1"
        return [age for (age,) in client.query(sql).result_rows]

    client = blank.clickhouse
    prepare(blank)
    client.command(
        "INSERT INTO footfall.hits (site, time) "
        "SELECT toString(days), now() - toIntervalDay(days) FROM values('days UInt8', 0, 3, 7, 9, 20)"
    )
    migrate(client, replace(blank.settings, retention_days=7))
    assert ages() == [0, 3, 7]
    assert client.command("SELECT count() FROM system.mutations WHERE table = 'hits'") == 0

    # As when days have passed: the parts still expire by the retention under which they were written.
    client.command(
        "ALTER TABLE footfall.hits MODIFY TTL time + INTERVAL 3 DAY + INTERVAL 1 HOUR",
        settings={"materialize_ttl_after_modify": 0},
    )
    retention.expire(client)
    assert ages() == [0, 3]
