import pytest
from playwright.sync_api import expect

from tests.tracker.recorder import SITE, settle, until

BUSUANZI = "".join(
    f'<span id=busuanzi_container_{key} style="display: none"><span id=busuanzi_value_{key}></span></span>'
    for key in ("site_pv", "site_uv", "page_pv")
)
OWN = "<b data-footfall-count=page_pv>…</b>"


def own_view(query):
    return query.get("viewing")


@pytest.fixture
def tab(chromium):
    """One for each test, since the counter keeps its latest counts in the tab."""
    with chromium.new_context() as context:
        yield context.new_page()


def test_busuanzis_elements_are_filled_and_revealed_without_the_tracker(page, web):
    web.serve("*", web.tag(name="counter") + BUSUANZI)
    page.goto(f"{web.site}/post#comments")
    expect(page.locator("[id^=busuanzi_value]")).to_have_text(["5000", "700", "5"])
    expect(page.locator("#busuanzi_value_page_pv")).to_be_visible()
    assert [(query["site"], query.getlist("page")) for query in web.asked] == [(SITE, ["/post"])]


def test_a_list_of_pages_and_articles_takes_one_request(page, web, visit):
    items = """<b data-footfall-count data-footfall-page=/long/path></b>
        <b data-footfall-count data-footfall-article-id=77></b>
        <b data-footfall-count data-footfall-page="http://[">?</b>
        <p hidden data-footfall-container><b data-footfall-count=site_uv></b></p>"""
    visit(html=f"<script async src={web.collector}/counter.js></script>{items}")
    expect(page.locator("b")).to_have_text(["10", "77", "?", "700"])
    expect(page.locator("p")).to_be_visible()
    assert [query.getlist("page") for query in web.asked] == [["/a", "/long/path"]]


def test_a_long_list_is_split_within_the_limits(page, web, visit):
    visit(
        html=web.tag(name="counter")
        + "".join(f"<b data-footfall-count data-footfall-article-id={n}></b>" for n in range(250))
    )
    expect(page.locator("b")).to_have_text([str(n) for n in range(250)])
    assert max(len(query.getlist("article")) for query in web.asked) <= 100


def test_a_view_that_is_already_stored_is_not_added_again(page, web, visit, clock):
    clock.install()
    visit(html=OWN)
    settle(page, web)
    clock.fast_forward(5000)
    page.add_script_tag(url=f"{web.collector}/counter.js")
    assert own_view(until(lambda: web.asked)[0]) is None


@pytest.mark.parametrize(
    ("path", "options", "added"),
    [
        ("/", "data-cookieless", "1"),
        ("/", "data-consent", None),
        ("/#footfall-off", "", None),
    ],
)
def test_only_what_will_be_counted_is_added(page, web, path, options, added):
    web.serve("*", web.tag(options).replace("async", "") + web.tag(name="counter") + OWN)
    web.status = 503  # so that the view is surely not stored yet
    page.goto(web.site + path)
    assert own_view(until(lambda: web.asked)[0]) == added


def test_counts_follow_a_single_page_app(page, web, visit):
    visit("/a", web.tag(name="counter") + OWN)
    expect(page.locator("b")).to_have_text("2")
    page.evaluate("history.pushState(0, '', '/longer'); document.body.append('new content')")
    expect(page.locator("b")).to_have_text("7")
    assert own_view(web.asked[1]) == "1"


def test_elements_stay_hidden_while_counters_are_off(page, web, visit):
    web.status = 403
    visit(html=web.tag(name="counter") + BUSUANZI)
    until(lambda: web.asked)
    page.wait_for_timeout(200)
    expect(page.locator("#busuanzi_container_site_pv")).to_be_hidden()
    assert len(web.asked) == 1
