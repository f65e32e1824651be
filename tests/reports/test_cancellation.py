"""A reader who leaves stops their queries."""

import threading
import time
from contextlib import closing
from contextvars import copy_context

import httpx
import pytest
import uvicorn
from msgspec.structs import replace
from starlette.routing import Router

from footfall.install import Install
from footfall.reports import Cancellation, Cancelled
from footfall.reports.cancellation import cancellable
from footfall.reports.query import Query
from footfall.reports.reader import fetch
from footfall.reports.sql import Bindings
from footfall.web.access import Access
from footfall.web.endpoint import Call, Endpoint
from footfall.web.gateway import Gateway
from tests.listener import Listener
from tests.serving import eventually, free_port

SLOW = "SELECT count() AS never_wanted FROM numbers(1000) WHERE sleep(0.1) = 0 SETTINGS max_block_size = 1"
RUNNING = "SELECT count() FROM system.processes WHERE query LIKE '%AS never' || '_wanted%'"


@pytest.fixture(params=["embedded", "external"])
def served(request, install, tmp_path):
    if request.param == "embedded":
        yield install.settings
    else:
        with Listener(tmp_path) as listener:
            yield replace(install.settings, clickhouse_url=listener.url)


def test_a_query_is_stopped_when_its_reader_leaves(served):
    ended = threading.Event()

    def slow(call: Call) -> None:
        try:
            fetch(call.install, Query(SLOW, Bindings()))
        finally:
            ended.set()

    with closing(Install(served)) as install:
        routes = Gateway(install).routes([Endpoint("GET", "/slow", Access.ANYONE, slow, "reports")])
        server = uvicorn.Server(uvicorn.Config(Router(routes), port=free_port(), log_config=None, ws="none"))
        serving = threading.Thread(target=server.run)
        serving.start()
        try:
            eventually(lambda: server.started)
            with httpx.Client(timeout=2) as reader, pytest.raises(httpx.ReadTimeout):
                reader.get(f"http://127.0.0.1:{server.config.port}/api/v1/slow")
            assert ended.wait(10)  # its own limit is 30 seconds
            assert install.clickhouse.command(RUNNING) == 0
        finally:
            server.should_exit = True
            serving.join()


def test_a_query_that_has_yet_to_reach_clickhouse_is_stopped_when_it_does(install):
    def ask():
        cancellation = Cancellation()
        with cancellable() as marked:
            threading.Thread(target=cancellation.cancel, args=[install.clickhouse]).start()
            time.sleep(0.5)
            install.clickhouse.query(SLOW, settings=marked | {"max_execution_time": 20})

    began = time.monotonic()
    with pytest.raises(Cancelled):
        copy_context().run(ask)
    assert time.monotonic() - began < 15
