"""One running Footfall for the dashboard's tests, and browser tabs that fail a test on any console error."""

import re

import pytest

from tests.dashboard.browsing import PASSWORD
from tests.dashboard.owner import GUANGDONG, Owner
from tests.serving import CHROME, Server


@pytest.fixture(scope="session")
def owner(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("dashboard")) as server:
        code = re.search(r"/setup#(\w+)", server.output())[1]
        with Owner(server) as owner:
            owner.ask("POST", "setup", code=code, name="admin", password=PASSWORD)
            owner.server = server
            yield owner


@pytest.fixture(scope="session")
def shop(owner):
    """Today: 6 page views in 3 visits. Yesterday: 3 page views before noon, and 1 in the evening."""
    baidu = {"referrer": "https://www.baidu.com/s?wd=tea"}
    return owner.new_site(
        [
            *({"visitor": "old", "at": (1, hour)} for hour in (8, 8, 8, 20)),
            {"visitor": "a", **baidu},
            {"visitor": "a", "path": "/茶", "title": "=1+1"},
            {"visitor": "a", "path": "/cart"},
            {"visitor": "a", "path": "/cart", "type": "order", "name": "o1", "value": 25.5},
            {"visitor": "b", **baidu},
            {"visitor": "b", "path": "/茶", "title": "=1+1"},
            {"visitor": "b", "type": "event", "name": "like", "props": {"plan": "gold"}},
            {"visitor": "c", "ip": GUANGDONG},
        ],
        name="Shop",
    )


@pytest.fixture
def tab(chromium):
    """Opens a tab in a new profile. Its `expected` holds the statuses that the test provokes."""
    contexts, faults = [], []

    def tab(url, cookies=(), **options):
        context = chromium.new_context(**{"locale": "en-US", "user_agent": CHROME} | options)
        contexts.append(context)
        context.add_cookies(list(cookies))
        page = context.new_page()
        page.expected = []

        def logged(message):
            provoked = any(f"status of {status}" in message.text for status in page.expected)
            if message.type == "error" and not provoked:
                faults.append(f"{message.text} ({message.location['url']})")

        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.goto(url)
        return page

    yield tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def signed_in(tab, owner):
    """Opens a tab as the administrator."""
    kept = ("name", "value", "domain", "path")
    cookies = [{name: getattr(cookie, name) for name in kept} for cookie in owner.cookies.jar]
    return lambda url, **options: tab(url, cookies, **options)
