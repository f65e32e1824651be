from contextlib import closing, contextmanager, suppress

import psutil
import pytest
from clickhouse_connect.driver.exceptions import OperationalError

from footfall.embedded import services
from footfall.settings import Settings
from footfall.store.client import INSERT_SETTINGS, connect
from tests.serving import eventually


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


def fail_writes(folder, beyond_bytes):
    process = psutil.Process(int((folder / "clickhouse.pid").read_text()))
    process.rlimit(psutil.RLIMIT_FSIZE, (beyond_bytes, psutil.RLIM_INFINITY))
    return process


def once_it_is_back(ask):
    def answer():
        with suppress(OperationalError):
            return ask()

    return eventually(answer)


# No file can be written; or the part's files can, but its token cannot be added to the log.
@pytest.mark.parametrize("beyond_bytes", [0, 1000])
def test_an_insert_with_a_failed_write_is_not_acknowledged_and_is_stored_once(engine, tmp_path, beyond_bytes):
    with engine() as client:
        insert(client, *range(3, 30))
        process = fail_writes(tmp_path, beyond_bytes)
        with suppress(OperationalError):  # unless the client's own retry is late enough
            insert(client, 30)
        assert once_it_is_back(lambda: insert(client, 29, 30, 31)) == list(range(1, 32))
        assert not process.is_running()


def test_a_background_merge_with_a_failed_write_is_undone(engine, tmp_path):
    with engine() as client:
        client.command("ALTER TABLE t MODIFY SETTING min_age_to_force_merge_seconds = 3")
        insert(client, 3)
        process = fail_writes(tmp_path, 0)
        eventually(lambda: not process.is_running())
        assert once_it_is_back(lambda: insert(client, 3)) == [1, 2, 3]
    assert not list(tmp_path.glob("clickhouse/data/store/*/*/detached/*"))
