"""What the dashboard's tests do in a browser."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

PASSWORD = "correct horse"

expect.set_options(timeout=20_000)


def settled(page):
    """Wait until every panel shows its answer."""
    expect(page.locator("main")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page


def visit(page, address):
    """Go there as the dashboard's own links do, which spares loading it again."""
    page.evaluate("(to) => import('/static/dashboard/router.js').then(({ go }) => go(to))", address)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def figure(page, name):
    """The number on a headline tile."""
    return page.locator(".figure").filter(has=page.get_by_text(name, exact=True)).locator("strong")


def expect_rows(within, *rows):
    """The table's rows, each written as its cells with spaces between."""
    expected = [re.compile(r"^\s*" + r"\s*".join(map(re.escape, row.split())) + r"\s*$") for row in rows]
    expect(within.locator("tbody tr")).to_have_text(expected)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def follow(within, name):
    within.get_by_role("link", name=name, exact=True).click()


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")


@contextmanager
def hosted(markup):
    """Serves one page from `localhost`, which to a browser is another site than 127.0.0.1."""

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(f"<!doctype html><title>My blog</title>{markup}".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://localhost:{server.server_port}"
        finally:
            server.shutdown()
