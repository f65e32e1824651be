"""No command hangs or fails without saying why."""

import re
import signal
from contextlib import ExitStack, closing, suppress

import pytest
from clickhouse_connect.driver.exceptions import ClickHouseError

from footfall.embedded import services
from footfall.store.client import connect
from tests.embedded.processes import is_gone
from tests.outages.acting import fails, faults, frozen, health, saying
from tests.serving import Server

TITLES = {"redis": "Redis", "clickhouse": "ClickHouse"}


def external(server, tmp_path):
    """Another node, to which the server's embedded Redis and ClickHouse are given by URL."""
    running = server.settings
    return Server(tmp_path, redis_url=running.redis_url, clickhouse_url=running.clickhouse_url)


@pytest.mark.parametrize("name", TITLES)
def test_a_frozen_embedded_server_is_named_and_signals_end_the_wait(server, name):
    with frozen(server.wanted, name) as process:
        words = f"Waiting for the embedded {name} to answer. Process {process.pid} is frozen"
        with (
            saying(server, words, "serve", "--port", "0") as serving,
            saying(server, words, "sql", "SELECT 1") as asking,
        ):
            serving.terminate()
            asking.send_signal(signal.SIGINT)
            assert (serving.wait(5), asking.wait(5)) == (0, 1)
        if name == "redis":
            assert health(server) == (503, "buffer_away")
        found = faults(server)
    assert f"kill -CONT {process.pid}" in found[name]
    assert "_URL" not in str(found)
    assert found.keys() & TITLES.keys() == {name}


@pytest.mark.parametrize("name", TITLES)
def test_a_frozen_external_server_is_named(server, tmp_path, name):
    node, words = external(server, tmp_path), f"Waiting for {TITLES[name]}, which does not answer"
    with frozen(server.wanted, name):
        with saying(node, words, "load") as loading, saying(node, words, "backup", str(tmp_path / "b.zip")):
            loading.terminate()
            assert loading.wait(5) == 0
        found = faults(node)
    assert f"{TITLES[name]} does not answer" in found[name]
    assert f"FOOTFALL_{name.upper()}_URL" in found[name]


def test_the_last_user_stops_a_frozen_server_without_killing_it(tmp_path):
    with ExitStack() as stack, services(Server(tmp_path).wanted) as running:
        process = stack.enter_context(frozen(running, "redis"))
    assert is_gone(process.pid)
    assert "killing" not in (tmp_path / "data/redis.log").read_text()


def test_doctor_quotes_a_server_that_cannot_start_and_examines_the_other(tmp_path):
    server = Server(tmp_path)
    server.add_site()
    file = next(tmp_path.glob("data/redis/appendonlydir/*.incr.aof"))
    file.write_bytes(b"rubbish\r\n" + file.read_bytes())
    said = fails(server, "doctor")
    assert re.search(r"fault +redis +The embedded redis did not start.*Bad file format", said, re.DOTALL)
    assert re.search(r"ok +schema", said)
    assert "_URL" not in said


def test_an_engine_that_is_out_of_memory_for_every_query_is_named(tmp_path):
    server = Server(tmp_path)
    server.add_site()
    with services(server.wanted) as running, closing(connect(running.clickhouse_url)) as client:
        starve = "CREATE SETTINGS PROFILE starved SETTINGS max_memory_usage = 1, max_untracked_memory = 1"
        with suppress(ClickHouseError):  # it takes effect before it is confirmed
            client.command(f"{starve} TO ALL")
        with pytest.raises(ClickHouseError, match="241"):
            client.command("SELECT 1")
        assert "Raise FOOTFALL_MEMORY_MB" in faults(server)["clickhouse"]
        assert "Raise FOOTFALL_MEMORY_MB" in fails(server, "site", "list")
        with saying(server, "Raise FOOTFALL_MEMORY_MB", "serve", "--port", "0") as serving:
            assert serving.poll() is None  # its collector goes on
