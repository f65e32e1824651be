"""The nginx example, as shipped, with Footfall under its sub-path."""

import re
import ssl
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.operate.nginx import certify, nginx
from tests.serving import CHROME, eventually, free_port

EXAMPLE = Path(__file__).parents[2] / "docker" / "examples" / "nginx.conf"
HENAN = "202.102.224.68"
PASSWORD = "a long enough password"


@pytest.fixture(scope="module")
def http(settings, server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certificate, _ = certify(folder)
    example = EXAMPLE.read_text().replace("/etc/ssl/example.com", str(folder))
    example = example.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{server.port}")
    trusting = ssl.create_default_context(cafile=certificate)
    with (
        nginx(folder, example, port),
        httpx.Client(base_url=f"https://127.0.0.1:{port}/stats", verify=trusting, timeout=60) as http,
    ):
        http.headers.update({"x-footfall-csrf": "1", "user-agent": CHROME})
        code = re.search(
            r"/setup#(\S+)", eventually(lambda: "/setup#" in server.output() and server.output())
        )
        http.post(
            "api/v1/setup", json={"code": code[1], "name": "ada", "password": PASSWORD}
        ).raise_for_status()
        yield http


@pytest.fixture(scope="module")
def blog(http):
    added = http.post("api/v1/sites", json={"hosts": ["127.0.0.1"], "timezone": "Asia/Shanghai"}).json()
    return http.get(f"api/v1/sites/{added['id']}").json()


@pytest.fixture
def page(chromium):
    """Fails the test if the page asks for anything that is not there, or is outside the sub-path."""
    with chromium.new_context(ignore_https_errors=True, user_agent=CHROME, locale="en") as context:
        page, astray = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("response", lambda got: (got.status > 403 or "/stats/" not in got.url) and astray.append(got))
        yield page
        assert [got.url for got in astray if not got.url.endswith(("/post", "/favicon.ico"))] == []


def test_the_snippet_counts_a_reader_in_their_province(http, blog, page):
    assert f'src="{http.base_url}tracker.js"' in blog["snippet"]
    # As a CDN in front of nginx would say; without one, nginx's own peer is the reader.
    page.set_extra_http_headers({"x-forwarded-for": HENAN})
    page.add_init_script("Object.defineProperty(navigator, 'webdriver', {value: false})")
    page.route("**/post", lambda route: route.fulfill(content_type="text/html", body=blog["snippet"]))
    page.goto(str(http.base_url.join("/post")))
    asked = f"api/v1/sites/{blog['id']}/report?metrics=pageviews&by=province"
    assert eventually(lambda: http.get(asked).json()["rows"]) == [{"province": "CN-HA", "pageviews": 1}]


def test_an_owner_signs_in_and_the_cookie_stays_under_the_sub_path(http, blog, page):
    page.goto(f"{http.base_url}sites/{blog['id']}")
    page.locator("input[name=name]").fill("ada")
    page.locator("input[type=password]").fill(PASSWORD)
    with page.expect_response(lambda got: "/report?" in got.url and got.ok):
        page.keyboard.press("Enter")
    expect(page.get_by_text("Page views").first).to_be_visible()
    assert {(cookie["path"], cookie["secure"]) for cookie in page.context.cookies()} == {
        ("/stats/api/v1", True)
    }


def test_a_share_link_opens_for_a_stranger(http, blog, page):
    share = http.post(f"api/v1/sites/{blog['id']}/shares", json={"name": "Public"}).json()
    assert share["url"] == f"{http.base_url}share/{share['key']}"
    with page.expect_response(lambda got: "/report?" in got.url and got.ok):
        page.goto(share["url"])


def test_the_bare_sub_path_redirects_and_the_metrics_are_hidden(http):
    bare = http.get(str(http.base_url).rstrip("/"))
    assert (bare.status_code, bare.headers["location"]) == (301, str(http.base_url))
    assert [http.get(path).status_code for path in ("healthz", "metrics")] == [200, 404]
