import re
from urllib.parse import urljoin

import httpx
import pytest

PAGES = ["/", "/login", "/setup", "/account", "/users", "/sites/new", "/sites/a1/settings", "/share/k"]


@pytest.mark.parametrize("path", PAGES)
def test_each_page_reaches_the_root_under_a_sub_path_and_only_shares_can_be_framed(web, path):
    page = httpx.get(web.url + path)
    base = re.search(r'<base href="(.*?)"', page.text)[1]
    assert urljoin(f"https://example.com/stats{path}", base) == "https://example.com/stats/"
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy
    assert ("frame-ancestors 'none'" not in policy) == path.startswith("/share/")


def test_files_are_compressed_and_revalidated(web):
    url = f"{web.url}/static/vendor/preact.js"
    first = httpx.get(url)
    assert (first.headers["Content-Encoding"], first.headers["Cache-Control"]) == ("gzip", "no-cache")
    assert "javascript" in first.headers["Content-Type"]
    assert httpx.get(url, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304


@pytest.mark.parametrize(
    "path", ["dashboard/missing.js", "dashboard/%2e%2e/__init__.py", "vendor/%00", "vendor/"]
)
def test_nothing_but_the_dashboards_files_is_served(web, path):
    assert httpx.get(f"{web.url}/static/{path}").status_code == 404
