import socket
import threading

import pytest
import uvicorn

from tests.tracker.firefox import Firefox
from tests.tracker.recorder import Recorder, until


@pytest.fixture(scope="package")
def recorder():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        recorder = Recorder(listener.getsockname()[1])
        config = uvicorn.Config(recorder.app(), log_config=None, ws="none", loop="asyncio", lifespan="off")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        until(lambda: server.started)
        yield recorder
        server.should_exit = True
        thread.join()


@pytest.fixture
def web(recorder):
    recorder.reset()
    yield recorder
    assert recorder.malformed == []


@pytest.fixture(scope="module")
def tab(chromium):
    """Opening a window costs more than most tests, so they share one."""
    with chromium.new_context() as context:
        yield context.new_page()


@pytest.fixture
def page(request, chromium, tab, web):
    """A first-time visitor's tab. Anything thrown into the page fails the test."""
    page = chromium.new_page() if "clock" in request.fixturenames else tab  # a fake clock cannot be removed
    errors = []

    def note(error):
        errors.append(error)

    page.on("pageerror", note)
    yield page
    page.remove_listener("pageerror", note)
    page.evaluate("window.footfall?.('consent', false)")  # no parting hit for the next test to find
    if page is tab:
        page.goto(f"{web.site}/forget")
    else:
        page.context.close()
    assert errors == []


@pytest.fixture
def clock(page):
    return page.clock


@pytest.fixture
def visit(page, web):
    """Open a page with the tracker after `html`. Its scripts have run when this returns."""

    def visit(path="/a", html="", options="", headers=None, **how):
        web.serve("*", f"<title>Home</title>{html}{web.tag(options)}", headers)
        page.goto(web.site + path, **how)

    return visit


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    with Firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture(params=["chromium", "firefox"])
def reader(request, web):
    """A tab of a new browser profile, in each browser. Anything thrown into the page fails the test."""
    errors = []
    with request.getfixturevalue(request.param).new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        page.evaluate("window.footfall?.('consent', false)")
    assert errors == []
