"""A real browser opens a page on another origin, and the view becomes a row and a number on the dashboard."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import figure
from tests.serving import CHROME, eventually

GUANGZHOU = "113.108.20.7"
PASSWORD = "a long enough password"


@pytest.fixture(scope="module")
def pages():
    """Serves whatever is put into it, by path, on an origin of its own."""

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(website.html.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as website:
        threading.Thread(target=website.serve_forever).start()
        yield website
        website.shutdown()


@pytest.fixture(scope="module")
def owner(server, chromium):
    code = re.search(r"/setup#(\S+)", server.output())[1]
    with chromium.new_context(base_url=server.url, locale="en-US") as context:
        account = {"code": code, "name": "owner", "password": PASSWORD}
        assert context.request.post("/api/v1/setup", data=account, headers={"X-Footfall-CSRF": "1"}).ok
        yield context


@pytest.mark.parametrize(
    ("prelude", "script", "request_type"),
    [
        ("", True, "fetch"),
        ("window.fetch = undefined", True, "ping"),
        ("window.fetch = navigator.sendBeacon = undefined", True, "image"),
        ("", False, "image"),
    ],
    ids=["fetch", "beacon", "pixel", "noscript"],
)
def test_each_transport_gives_the_row_and_the_number(
    server, chromium, pages, owner, prelude, script, request_type
):
    site = json.loads(server.run("site", "add", "localhost", "--json"))
    tag = site["snippet"].replace("http://127.0.0.1:8000", server.url)
    pages.html = f"<!doctype html><title>首页</title><script>{prelude}</script><body>{tag}"

    def through_a_proxy(route):
        if route.request.resource_type != request_type:  # a beacon proves nothing, so a pixel follows it
            return route.abort()
        return route.continue_(headers=route.request.headers | {"x-forwarded-for": GUANGZHOU})

    with chromium.new_context(user_agent=CHROME, java_script_enabled=script) as visitor:
        visitor.route(re.compile(r"/hit(\.gif|$)"), through_a_proxy)
        page = visitor.new_page()
        with page.expect_response(re.compile(r"/hit(\.gif|$)")):
            page.goto(f"http://localhost:{pages.server_port}/中文")
        query = f"SELECT path, province, browser FROM hits WHERE site = '{site['id']}' AND type = 'pageview'"
        assert eventually(lambda: server.run("sql", query, "--format", "TSV")) == "/中文\tCN-GD\tChrome\n"

    with owner.new_page() as dashboard:
        dashboard.goto(f"/sites/{site['id']}")
        expect(figure(dashboard, "Page views")).to_have_text("1")
        expect(dashboard.get_by_role("row", name="Guangdong 1 1")).to_be_visible()


def test_a_blog_that_moved_from_tongji_and_busuanzi_counts_and_shows_each_view(
    server, chromium, pages, owner
):
    site_id = server.add_site("localhost")
    changed = {"data": {"public_counters": True}, "headers": {"X-Footfall-CSRF": "1"}}
    assert owner.request.patch(f"/api/v1/sites/{site_id}", **changed).ok
    pages.html = f"""<script async src="{server.url}/tracker.js?{site_id}"></script>
        <script async src="{server.url}/counter.js" data-site="{site_id}"></script>
        <body><span id="busuanzi_value_page_pv"></span>/<span id="busuanzi_value_site_uv"></span>"""

    def published():
        return owner.request.get(f"/counts?site={site_id}").json().get("site", {}).get("pageviews")

    with chromium.new_context(user_agent=CHROME) as visitor:
        page = visitor.new_page()
        for views in (1, 2):
            eventually(lambda views=views: published() == views - 1)
            page.goto(f"http://localhost:{pages.server_port}/post")
            expect(page.locator("body")).to_have_text(f"{views}/1")

    with owner.new_page() as dashboard:
        dashboard.goto(f"/sites/{site_id}/install")
        expect(dashboard.get_by_text("The hits come from the server itself")).to_be_visible()
