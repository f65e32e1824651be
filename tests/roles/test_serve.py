"""Starting, stopping and restarting `footfall serve`."""

import signal
import socket
import stat
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest

from tests.outages.acting import saying
from tests.serving import CHROME, FOOTFALL, Server, eventually, free_port


def post(server, site_id, count=1):
    hits = [{"site": site_id, "url": "https://example.com/"}] * count
    return httpx.post(f"{server.url}/hit", json=hits, headers={"user-agent": CHROME}, timeout=30).status_code


def stored(server):
    return int(server.run("sql", "SELECT count() FROM hits", "--format", "TSV"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_it_is_stopped_it_leaves_no_process_and_loses_no_hit(tmp_path, how):
    server = Server(tmp_path, "--workers", "2")
    with server:
        site_id = server.add_site()
        assert [post(server, site_id, 5) for _ in range(4)] == [204] * 4
        family = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop(how) == (-9 if how == signal.SIGKILL else 0)
        eventually(lambda: not [process.pid for process in family if is_alive(process)])
    if how != signal.SIGKILL:
        assert (stored(server), "Traceback" in server.output()) == (20, False)
    with server:
        eventually(lambda: stored(server) == 20)


def test_nothing_is_open_beyond_loopback_and_the_data_is_private(server):
    family = psutil.Process(server.process.pid).children(recursive=True)
    links = [link for process in family for link in process.net_connections() if link.status == "LISTEN"]
    assert len({link.laddr.port for link in links}) == 3
    assert {link.laddr.ip for link in links} == {"127.0.0.1"}
    assert stat.S_IMODE(Path(server.wanted.data_dir).stat().st_mode) == 0o700


def test_the_roles_run_apart_and_a_collector_needs_no_clickhouse(tmp_path, settings, site):
    urls = {"redis_url": settings.redis_url, "clickhouse_url": settings.clickhouse_url}
    nowhere = urls | {"clickhouse_url": f"http://127.0.0.1:{free_port()}"}
    with (
        Server(tmp_path, command="collect", **urls) as one,
        Server(tmp_path, command="collect", **nowhere) as other,
        Server(tmp_path, command="web", **urls) as web,
    ):
        assert [post(each, site.id, 3) for each in (one, other, web)] == [204, 204, 404]
        token = web.run("token", "create").strip()

        def pageviews():
            url = f"{web.url}/api/v1/sites/{site.id}/report?metrics=pageviews"
            return httpx.get(url, headers={"authorization": f"Bearer {token}"}).json()["totals"]["pageviews"]

        with Server(tmp_path, command="load", **urls), Server(tmp_path, command="load", **urls):
            eventually(pageviews)
        assert pageviews() == 6
    assert not Path(web.wanted.data_dir).exists()


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({}, "in use"),
        ({"FOOTFALL_RETENTION_DAYS": "soon"}, "FOOTFALL_RETENTION_DAYS"),
        ({"FOOTFALL_RETENTION_DAYS": "0"}, "FOOTFALL_RETENTION_DAYS"),
        ({"FOOTFALL_TRUSTED_PROXIES": "nginx"}, "FOOTFALL_TRUSTED_PROXIES"),
        ({"FOOTFALL_GEO_DATABASE": "none.mmdb"}, "none.mmdb"),
    ],
)
def test_what_keeps_it_from_starting_is_said_in_one_line(tmp_path, setting, said):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*FOOTFALL, "serve", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, env=setting, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert said in done.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_slow_start_says_what_it_waits_for_and_can_be_stopped(tmp_path, how):
    server = Server(tmp_path, clickhouse_url=f"http://127.0.0.1:{free_port()}")
    program = tmp_path / "data/redis-program/bin/redis-server"
    program.parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\ntrap '' TERM\nuntil [ -e ../../go ]; do sleep 0.1; done\n")
    program.chmod(0o755)
    try:
        with saying(server, "Waiting for the embedded redis to start", "serve", "--port", "0") as serving:
            serving.send_signal(how)
            assert serving.wait(5) == 0
    finally:
        (tmp_path / "go").touch()
    eventually(lambda: not list(tmp_path.glob("data/*.pid")))
