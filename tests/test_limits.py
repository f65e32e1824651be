"""Abuse of one site, under a memory cap, while another site goes on counting."""

import resource
import socket
from contextlib import ExitStack, closing, suppress
from itertools import islice

import httpx
import psutil
import pytest

from footfall.collect.protocol import SLOW_SECONDS
from footfall.collect.wire import MAX_HITS
from footfall.install import Install
from tests.memory import novel_requests
from tests.serving import CHROME, Server, eventually

CAP_BYTES = 700 << 20  # of the worker, and of the loader


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), visits_mb=32) as server:
        yield server


@pytest.fixture
def bystander(server):
    """Call it to send a hit to another site. Afterwards all are stored, and no process has died."""
    processes = [*server.children("worker"), *server.children("loader")]
    for process in processes:
        process.rlimit(psutil.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    site_id, answers = server.add_site(), []

    def send():
        hit = {"site": site_id, "url": "https://example.com/"}
        answers.append(httpx.post(f"{server.url}/hit", json=hit, headers={"user-agent": CHROME}).status_code)

    yield send
    assert set(answers) == {204}
    eventually(lambda: stored(server, site_id) == len(answers), 120)
    assert all(process.is_running() for process in processes)
    assert "MemoryError" not in server.output()


def stored(server, site_id):
    with closing(Install(server.settings)) as install:
        return int(install.clickhouse.command("SELECT count() FROM footfall.hits WHERE site = %s", [site_id]))


def test_a_flood_in_which_everything_is_new(server, bystander):
    site_id, requests = server.add_site(), 1000
    with httpx.Client(base_url=server.url, timeout=60) as http:
        for number, (hits, headers) in enumerate(islice(novel_requests(site_id), requests)):
            http.post("/hit", json=hits, headers=headers).raise_for_status()
            if number % 100 == 0:
                bystander()
    eventually(lambda: stored(server, site_id) == requests * MAX_HITS, 120)


def test_connections_that_never_finish_are_closed(server, bystander):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 65536), hard))
    body = b"POST /hit HTTP/1.1\r\nHost: x\r\nContent-Length: 250000\r\n\r\n"
    short = [b"", b"POST /hit HTTP/1.1\r\nHost:", body + b"["] * 100
    long = [body + bytes(249_000)] * 3500  # more than the cap, together
    with ExitStack() as stack:
        links = []
        for start in short + long:
            links.append(stack.enter_context(socket.create_connection(("127.0.0.1", server.port))))
            links[-1].sendall(start)
        bystander()
        for link in links:
            link.settimeout(2 * SLOW_SECONDS + 10)
            with suppress(ConnectionResetError):
                assert link.recv(1) == b""
