import subprocess

import httpx
import pytest
from msgspec.structs import replace

from footfall.sites import Site
from footfall.snippet import snippet
from tests.tracker.recorder import SITE, settle, until

BLOG = Site(id=SITE, name="Blog", hosts=("localhost",))


@pytest.fixture
def client(web):
    with httpx.Client(base_url=web.collector, trust_env=False) as client:
        yield client


def test_the_tracker_is_at_most_4608_bytes_as_served(client):
    response = client.get("/tracker.js")
    assert response.headers["content-encoding"] == "gzip"
    assert int(response.headers["content-length"]) <= 4608


@pytest.mark.parametrize("path", ["/tracker.js", "/articles.js", "/counter.js"])
def test_scripts_are_cacheable_and_load_from_any_origin(client, path):
    response = client.get(path)
    assert response.headers["content-type"] == "text/javascript; charset=utf-8"
    assert response.headers["access-control-allow-origin"] == "*"
    assert "max-age" in response.headers["cache-control"]
    assert client.get(path, headers={"If-None-Match": response.headers["etag"]}).status_code == 304
    assert client.get(path, headers={"If-None-Match": '"older"'}).status_code == 200
    plain = client.get(path, headers={"Accept-Encoding": "identity"})
    assert "content-encoding" not in plain.headers
    assert plain.text == response.text


def test_the_snippet_counts_once_and_carries_the_sites_settings(page, web):
    web.serve("*", snippet(replace(BLOG, cookieless=True, honor_gpc=True), f"{web.collector}/"))
    page.goto(f"{web.site}/a")
    settle(page, web)
    assert [(hit.site, hit.visitor) for hit in web.hits] == [(SITE, None)]
    assert page.locator("script[data-honor-gpc]").count() == 1


@pytest.mark.parametrize("path", ["/tracker.js", "/articles.js"])
def test_the_build_parses_as_es5(client, path):
    acorn = ["npx", "--no-install", "acorn", "--ecma5", "--silent"]
    assert subprocess.run(acorn, input=client.get(path).content).returncode == 0
    assert subprocess.run(acorn, input=b"() => 1", stderr=subprocess.DEVNULL).returncode == 1


def test_the_snippet_keeps_a_command_that_comes_before_the_tracker(page, web):
    web.serve("*", snippet(BLOG, web.collector) + "<script>footfall('event', {name: 'early'})</script>")
    page.goto(f"{web.site}/a")
    settle(page, web)
    assert [(hit.type, hit.name) for hit in web.hits] == [("pageview", None), ("event", "early")]


def test_without_scripts_the_snippets_pixel_names_its_page(chromium, web):
    web.serve("*", f"<head>{snippet(BLOG, web.collector)}</head>")
    with chromium.new_context(java_script_enabled=False) as context:
        context.new_page().goto(f"{web.site}/post/1")
        [request] = until(lambda: web.requests)
    assert (request.url.path, request.query_params["site"]) == ("/hit.gif", SITE)
    assert request.headers["referer"] == f"{web.site}/post/1"


def test_the_snippet_escapes_its_address():
    assert '"><b>' not in snippet(BLOG, 'https://stats.example.com/"><b>')
