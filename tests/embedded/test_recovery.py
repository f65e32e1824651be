from contextlib import closing, contextmanager

import pytest

from footfall.embedded import services
from footfall.settings import Settings
from footfall.store.client import INSERT_SETTINGS, connect


@pytest.fixture
def engine(tmp_path):
    @contextmanager
    def engine():
        wanted = Settings(data_dir=str(tmp_path), redis_url="redis://unused.invalid")
        with services(wanted) as running, closing(connect(running.clickhouse_url)) as client:
            yield client

    with engine() as client:
        settings = "non_replicated_deduplication_window = 100"
        client.command(f"CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY n SETTINGS {settings}")
        insert(client, 1, 2)
    return engine


def insert(client, *numbers):
    for n in numbers:
        client.insert("t", [[n]], settings=INSERT_SETTINGS | {"insert_deduplication_token": str(n)})
    return client.query("SELECT arraySort(groupArray(n)) FROM t").first_row[0]


def test_an_insert_killed_between_its_token_and_its_part_is_stored_by_its_retry(engine, tmp_path):
    (part,) = tmp_path.glob("clickhouse/data/store/*/*/all_2_2_0")
    part.rename(part.with_name("tmp_insert_all_2_2_0"))
    with engine() as client:
        assert insert(client, 1, 2) == [1, 2]


def test_the_token_of_a_part_that_was_merged_is_kept(engine):
    with engine() as client:
        client.command("OPTIMIZE TABLE t FINAL")
    with engine() as client:
        assert insert(client, 1, 2) == [1, 2]


def test_tokens_logged_after_a_cut_off_record_are_remembered(engine, tmp_path):
    (log,) = tmp_path.glob("clickhouse/data/store/*/*/deduplication_logs/*")
    log.write_bytes(log.read_bytes() + b"1\tall_3")
    for _ in range(2):
        with engine() as client:
            assert insert(client, 1, 2, 3) == [1, 2, 3]
