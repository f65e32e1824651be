import json
import os
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from redis import Redis, RedisError

from footfall.budget import budget
from footfall.embedded import ServiceError, services
from footfall.settings import Settings
from footfall.store.client import INSERT_SETTINGS, connect
from footfall.store.migrate import migrate
from tests.embedded.processes import is_gone, pid_in, wait_for

NAMES = ["redis", "clickhouse"]
UNUSED = "http://unused.invalid"

USER = """
import signal, sys
from footfall.budget import budget
from footfall.embedded import services
from footfall.budget import budget
from footfall.settings import Settings
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with services(Settings(data_dir=sys.argv[1])) as running:
    print(running.analyst_url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def redis_on_path(embedded, monkeypatch):
    """One Redis program serves every install here."""
    monkeypatch.setenv("PATH", f"{embedded.data_dir}/redis-program/bin", prepend=os.pathsep)


@pytest.fixture
def wanted(tmp_path):
    return Settings(data_dir=str(tmp_path / "data"))


@contextmanager
def another_user(wanted):
    command = [sys.executable, "-c", USER, wanted.data_dir]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, text=True, **pipes) as process:
        yield process


def pid_of(settings, name):
    return pid_in(Path(settings.data_dir, f"{name}.pid"))


def processes(settings):
    keepers = [psutil.Process(pid_of(settings, f"{name}-keeper")) for name in NAMES]
    return [process for keeper in keepers for process in [keeper, *keeper.children()]]


def answers(settings):
    with suppress(RedisError, httpx.HTTPError), Redis.from_url(settings.redis_url) as redis:
        said = httpx.post(settings.clickhouse_url, content="SELECT 1", trust_env=False).text
        return redis.ping() and said == "1\n"
    return False


def test_with_both_urls_nothing_is_started_or_written(tmp_path):
    given = Settings(data_dir=str(tmp_path / "data"), redis_url=UNUSED, clickhouse_url=UNUSED)
    with services(given) as running:
        assert running == given
    assert not list(tmp_path.iterdir())


def test_only_the_service_without_a_url_is_started(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with services(Settings(data_dir="data", redis_url=UNUSED)) as running:
        assert (running.redis_url, running.data_dir) == (UNUSED, str(tmp_path / "data"))
        assert {path.name for path in tmp_path.glob("data/*.pid")} == {
            "clickhouse.pid",
            "clickhouse-keeper.pid",
        }


def test_the_last_user_stops_everything_and_the_next_run_has_the_same_urls_and_data(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    wanted = Settings(data_dir=str(tmp_path / ("长 it's?a&b#%" * 10) / ("x" * 200)))
    with services(wanted) as first, Redis.from_url(first.redis_url) as redis:
        redis.set("key", "kept")
        started = processes(first)
    assert all(is_gone(process.pid) for process in started)
    with services(wanted) as second, Redis.from_url(second.redis_url) as redis:
        assert second == first
        assert redis.get("key") == b"kept"


def test_a_port_that_was_taken_meanwhile_is_replaced(wanted):
    with services(wanted) as first:
        before = urlsplit(first.analyst_url)
    with socket.create_server(("127.0.0.1", before.port)), services(wanted) as second:
        assert answers(second)
        assert urlsplit(second.analyst_url).password == before.password


def test_users_that_start_together_share_the_services_and_the_first_may_leave_first(wanted):
    with ExitStack() as others:
        users = [others.enter_context(another_user(wanted)) for _ in range(3)]
        urls = {user.stdout.readline().strip() for user in users}
        with services(wanted) as running:
            assert urls == {running.analyst_url}
            started = processes(running)
            others.close()
            assert [user.returncode for user in users] == [0, 0, 0]
            assert answers(running)
            assert processes(running) == started
    assert all(is_gone(pid) for pid in [started[1].pid, started[2].pid])


def test_ctrl_c_spares_the_services_and_kill_9_leaves_no_orphan(wanted):
    with another_user(wanted) as user:
        user.stdout.readline()
        started = processes(wanted)
        os.killpg(user.pid, signal.SIGINT)
        assert user.stdout.readline() == "interrupted\n"
        with services(wanted) as running:
            assert processes(running) == started
        user.kill()
    wait_for(lambda: all(is_gone(process.pid) for process in started))
    with services(wanted) as running:
        assert answers(running)


@pytest.mark.parametrize("suffix", ["", "-keeper"])
def test_killed_services_return_on_the_same_urls_with_their_data(wanted, suffix):
    def insert():
        row = json.dumps(["site", int(time.time())])
        once = INSERT_SETTINGS | {"insert_deduplication_token": "batch"}
        client.raw_insert("footfall.hits", ["site", "time"], row, once, "JSONCompactEachRow")

    with services(wanted) as running, closing(connect(running.clickhouse_url)) as client:
        migrate(client, running)
        client.command("CREATE VIEW footfall.total AS SELECT count() FROM footfall.hits")
        insert()
        with Redis.from_url(running.redis_url) as redis:
            redis.set("key", "kept")
        old = [pid_of(running, name) for name in NAMES]
        for name in NAMES:
            os.kill(pid_of(running, name + suffix), signal.SIGKILL)
        wait_for(lambda: all(map(is_gone, old)) and answers(running))
        assert client.command("SELECT * FROM footfall.total") == 1
        insert()
        assert client.command("SELECT * FROM footfall.total") == 1
        with Redis.from_url(running.redis_url) as redis:
            assert redis.get("key") == b"kept"


def test_stopping_interrupts_a_running_query(wanted):
    with (
        ExitStack() as stack,
        services(wanted) as running,
        closing(connect(running.clickhouse_url)) as client,
    ):
        url = urlsplit(running.clickhouse_url)
        link = stack.enter_context(socket.create_connection((url.hostname, url.port)))
        query = f"query=SELECT+sum(number)+FROM+system.numbers&user={url.username}&password={url.password}"
        link.sendall(f"GET /?{query} HTTP/1.1\r\n\r\n".encode())
        wait_for(lambda: client.command("SELECT count() FROM system.processes") > 1)
    assert Path(wanted.data_dir, "clickhouse.log").read_text() == ""


def test_only_loopback_listens_and_secrets_are_private(embedded):
    root = Path(embedded.data_dir)
    urls = [urlsplit(url) for url in (embedded.redis_url, embedded.clickhouse_url, embedded.analyst_url)]
    running = processes(embedded)
    listening = {tuple(c.laddr) for p in running for c in p.net_connections() if c.status == "LISTEN"}
    assert listening == {("127.0.0.1", url.port) for url in urls}
    commands = " ".join(word for process in running for word in process.cmdline())
    assert not any(url.password in commands for url in urls)
    modes = {".": 0o700, "redis.json": 0o600, "clickhouse.json": 0o600, "redis/redis.conf": 0o600}
    assert {name: stat.S_IMODE((root / name).stat().st_mode) for name in modes} == modes
    with Redis(port=urls[0].port, host="127.0.0.1") as stranger, pytest.raises(RedisError, match=r"(?i)auth"):
        stranger.ping()


def test_redis_syncs_every_write_and_never_evicts(embedded):
    with Redis.from_url(embedded.redis_url, decode_responses=True) as redis:
        configured = redis.config_get("*")
    wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "save": ""}
    assert wanted.items() <= configured.items()
    assert int(configured["maxmemory"]) > budget(embedded).buffer


@pytest.fixture
def append_only_file(tmp_path):
    """Settings for a stopped Redis that holds one key and has deleted another, and its file."""
    wanted = Settings(data_dir=str(tmp_path), clickhouse_url=UNUSED)
    with services(wanted) as running, Redis.from_url(running.redis_url) as redis:
        redis.mset({"key": "kept", "daily": "destroyed"})
        redis.delete("daily")
    return wanted, next(tmp_path.glob("redis/appendonlydir/*.incr.aof"))


def test_a_cut_off_append_only_file_loads(append_only_file):
    wanted, file = append_only_file
    file.write_bytes(file.read_bytes() + b"*3\r\n$3\r\nSE")
    with services(wanted) as running, Redis.from_url(running.redis_url) as redis:
        assert redis.get("key") == b"kept"


def test_an_hour_old_append_only_file_is_rewritten_without_deleted_keys(append_only_file):
    wanted, file = append_only_file
    assert b"destroyed" in file.read_bytes()
    for path in file.parent.iterdir():
        os.utime(path, (0, time.time() - 3700))
    with services(wanted):
        wait_for(lambda: not file.exists())
    assert not any(b"destroyed" in path.read_bytes() for path in file.parent.iterdir())


def test_a_service_that_cannot_start_is_quoted(append_only_file):
    wanted, file = append_only_file
    file.write_bytes(b"rubbish\r\n" + file.read_bytes())
    with pytest.raises(ServiceError, match=r"(?s)redis did not start.*Bad file format"), services(wanted):
        pass
    assert not list(Path(wanted.data_dir).glob("*.pid"))


def test_what_the_log_said_of_an_earlier_start_is_not_quoted(append_only_file):
    wanted, file = append_only_file
    file.write_bytes(b"rubbish\r\n" + file.read_bytes())
    Path(wanted.data_dir, "redis.log").write_text("an older trouble\n")
    with pytest.raises(ServiceError, match="Bad file format") as failure, services(wanted):
        pass
    assert "older trouble" not in str(failure.value)


def test_an_engine_that_cannot_start_is_quoted(tmp_path):
    metadata = tmp_path / "clickhouse" / "data" / "metadata"
    metadata.mkdir(parents=True)
    (metadata / "broken.sql").write_text("rubbish")
    wanted = Settings(data_dir=str(tmp_path), redis_url=UNUSED)
    with pytest.raises(ServiceError, match=r"(?s)clickhouse did not start.*rubbish"), services(wanted):
        pass


def test_an_unusable_data_folder_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(ServiceError, match="data folder"),
        services(Settings(data_dir=str(tmp_path / "file"))),
    ):
        pass


def fake_path(folder, monkeypatch, script):
    program = folder / "bin" / "redis-server"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))


def test_the_redis_on_path_is_used(embedded, tmp_path, monkeypatch):
    real = psutil.Process(pid_of(embedded, "redis")).exe()
    fake_path(tmp_path, monkeypatch, f'exec "{real}" "$@"')
    with services(Settings(data_dir=str(tmp_path / "data"), clickhouse_url=UNUSED)) as running:
        assert psutil.Process(pid_of(running, "redis")).exe() == real
    assert not (tmp_path / "data" / "redis-program").exists()


def test_with_an_old_redis_and_no_download_the_error_names_the_commands(tmp_path, monkeypatch):
    fake_path(tmp_path, monkeypatch, "echo Redis server v=6.2.14 sha=0")
    (tmp_path / "rattler.py").write_text("raise SystemExit('no network')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    wanted = Settings(data_dir=str(tmp_path / "data"), clickhouse_url=UNUSED)
    with pytest.raises(ServiceError, match=r"(?s)no network.*apt install.*brew install"), services(wanted):
        pass
