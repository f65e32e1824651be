"""counter.js and the tracker in a real browser, against a running server."""

import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from footfall.enrich.page import canonical_path
from tests.serving import CHROME, eventually

ELEMENTS = "".join(f"<b id=busuanzi_value_{key}></b>" for key in ("site_pv", "page_pv", "site_uv"))
BLANK = "for (const each of document.querySelectorAll('b')) each.textContent = ''"


@pytest.fixture(scope="module")
def blog():
    """Serves its `html` at every path, and lets browsers send the whole address as the referrer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Referrer-Policy", "unsafe-url")
            self.end_headers()
            self.wfile.write(blog.html.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as blog:
        blog.url = f"http://localhost:{blog.server_port}"
        threading.Thread(target=blog.serve_forever).start()
        yield blog
        blog.shutdown()


@pytest.fixture
def paste(server, blog):
    """Puts the tags of a new site on the blog. Returns a way to read the site's stored counts."""

    def paste(options="", html=ELEMENTS):
        site_id = server.add_site("localhost")
        token = server.run("token", "create", "--scope", "manage").strip()
        httpx.patch(
            f"{server.url}/api/v1/sites/{site_id}",
            json={"public_counters": True, "keep_parameters": ["Doc", "文章"]},
            headers={"Authorization": f"Bearer {token}"},
        ).raise_for_status()

        def stored():
            return httpx.get(f"{server.url}/counts", params={"site": site_id}).json().get("site")

        eventually(stored)
        blog.html = f"""{html}
            <script async src="{server.url}/tracker.js" data-site="{site_id}" {options}></script>
            <script async src="{server.url}/counter.js" data-site="{site_id}"></script>"""
        return stored

    return paste


@pytest.fixture
def page(chromium):
    with chromium.new_context(user_agent=CHROME) as context:
        yield context.new_page()


def first_shown(page):
    """The site's views, the page's views and the site's visitors, as they first appear."""
    texts = "[...document.querySelectorAll('b')].map(each => each.textContent)"
    shown = page.wait_for_function(f"(texts => texts.every(Boolean) && texts)({texts})")
    return [int(text) for text in shown.json_value()]


@pytest.mark.parametrize("options", ["", "data-cookieless"])
def test_each_reload_adds_one_however_soon_it_comes(paste, blog, page, options):
    stored = paste(options)
    page.goto(f"{blog.url}/post")
    for count, pause in enumerate([0, 0, 300, 900, 0], 1):
        assert first_shown(page) == [count, count, 1]
        page.wait_for_timeout(pause)
        page.reload()
    assert first_shown(page) == [6, 6, 1]
    assert page.evaluate("sessionStorage.length") == (0 if options else 1)
    eventually(lambda: stored() == {"pageviews": 6, "visitors": 1})


def test_the_spellings_of_a_page_count_up_together(paste, blog, page):
    paste()
    for count, path in enumerate(["/post/a", "/post/a/?from=x", "/post/a/index.html"], 1):
        page.goto(blog.url + path)
        assert first_shown(page) == [count, count, 1]


def test_each_route_adds_one_and_a_changed_query_none(paste, blog, page):
    stored = paste()
    page.goto(f"{blog.url}/a")
    assert first_shown(page) == [1, 1, 1]
    chance, seen = random.Random(1), ["/a"]
    for _ in range(8):
        seen.append(chance.choice([path for path in ("/a", "/b", "/c") if path != seen[-1]]))
        page.evaluate(f"history.pushState(0, '', '{seen[-1]}'); {BLANK}")
        assert first_shown(page) == [len(seen), seen.count(seen[-1]), 1]
        page.wait_for_timeout(chance.choice([400, 700, 1300]))
    page.evaluate(f"history.replaceState(0, '', '?sort=1'); document.body.innerHTML = '{ELEMENTS}'")
    assert first_shown(page) == [9, seen.count(seen[-1]), 1]
    eventually(lambda: stored() == {"pageviews": 9, "visitors": 1})


def test_a_counter_that_loads_after_the_view_is_stored_does_not_add_it_again(paste, blog, page):
    stored = paste()
    held = []
    page.route("**/counter.js", lambda route: held.append(route))
    page.goto(f"{blog.url}/a", wait_until="domcontentloaded")
    eventually(lambda: page.wait_for_timeout(10) or stored()["pageviews"])
    held[0].continue_()
    assert first_shown(page) == [1, 1, 1]


def test_a_second_reader_joins_the_visitors(paste, blog, page, chromium):
    stored = paste()
    page.goto(f"{blog.url}/a")
    eventually(lambda: stored()["visitors"])
    with chromium.new_context(user_agent=CHROME) as context:
        other = context.new_page()
        other.goto(f"{blog.url}/a")
        expect(other.locator("b")).to_have_text(["2", "2", "2"], timeout=15_000)


def test_before_consent_only_what_names_the_page_is_sent_and_nothing_is_kept(paste, blog, page):
    chance = random.Random(1)
    paths = ["/a", "/index.php", "/文/", "/a;jsessionid=SECRET", "/(S(SECRET))/a", "/a=b"]
    routes = ["", "#SECRET", "#/b", "#!/b?id=2&token=SECRET", "#/code=SECRET&state=1", "#/b#SECRET"]
    pairs = ["id=7", "P=%D6%D0", "doc=a+b", "文章=1", "doc", "news/12.html", "id=3?token=SECRET", "title=a;b"]
    pairs += ["s=/news/1.html", "r=site%2Fabout", "s=/a/token=SECRET", "s=SECRET", "q=/a%20SECRET", "SECRET"]
    pairs += ["token=SECRET", "utm_source=SECRET", "next=/SECRET?id=1"]
    listed = [
        f"{chance.choice(paths)}?{'&'.join(chance.sample(pairs, 3))}{chance.choice(routes)}"
        for _ in range(60)
    ]
    addresses = ["/reset?doc=1&token=SECRET#SECRET", *dict.fromkeys(listed)]
    others = "".join(f'<i data-footfall-count data-footfall-page="{each}"></i>' for each in addresses[1:])
    paste("data-consent", ELEMENTS + others)
    requests = []
    page.on("request", lambda request: "/counts" in request.url and requests.append(request))
    page.goto(blog.url + addresses[0])
    assert first_shown(page) == [0, 0, 0]
    assert "SECRET" not in repr([(each.url, each.all_headers()) for each in requests])

    def canonical(pages):
        return {canonical_path(each, ("Doc", "文章")) for each in pages}

    sent = [name for each in requests for name in parse_qs(urlsplit(each.url).query).get("page", [])]
    assert canonical(sent) == canonical(addresses)
    page.reload()
    assert first_shown(page) == [0, 0, 0]
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    page.evaluate(f"{BLANK}; footfall('consent', true)")
    assert first_shown(page) == [1, 1, 1]
