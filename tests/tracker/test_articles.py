import pytest

from tests.tracker.recorder import hide, settle, until

LIST = """<div data-footfall-category=news>
    <p><a href=/1 data-footfall-article=1>One</a> <a href=/1 data-footfall-article=1>One again</a>
    <p><a href=/2 data-footfall-article=2 hidden>Hidden</a>
    <p data-footfall-article=3 data-footfall-category=sport style="margin-top: 3000px">
        <a href=/3>Three</a> <a href=/author>By</a>
</div>"""


def marked(web, kind):
    return [(hit.article, hit.category) for hit in web.of(kind)]


def load(page, web, html, order=("tracker", "articles")):
    web.serve("/list", html + "".join(web.tag(name=name).replace("async", "") for name in order))
    page.goto(f"{web.site}/list")


@pytest.mark.parametrize("order", [("tracker", "articles"), ("articles", "tracker", "articles")])
def test_a_headline_has_one_impression_when_it_becomes_visible(page, web, order):
    load(page, web, LIST, order)
    until(lambda: web.of("impression"))
    assert marked(web, "impression") == [("1", "news")]
    for top in (9999, 0, 9999):
        page.evaluate("top => scrollTo(0, top)", top)
        page.wait_for_timeout(100)
    hide(page)
    until(lambda: len(web.of("impression")) > 1)
    settle(page, web)
    assert marked(web, "impression") == [("1", "news"), ("3", "sport")]
    assert web.paths() == ["/list"]


def test_lists_added_later_are_counted_in_one_request(page, web):
    load(page, web, "<body>")
    settle(page, web)
    web.requests.clear()
    page.evaluate(
        "html => document.body.innerHTML = html",
        "".join(f"<a data-footfall-article={n}>x</a>" for n in range(20)),
    )
    until(lambda: len(web.of("impression")) == 20)
    assert len(web.requests) == 1


def test_each_page_view_of_an_app_has_its_own_impressions(page, web):
    load(page, web, LIST)
    until(lambda: web.of("impression"))
    page.evaluate("history.pushState(0, '', '/other')")
    until(lambda: len(web.of("impression")) == 2)
    assert [(hit.article, hit.url.removeprefix(web.site)) for hit in web.of("impression")] == [
        ("1", "/list"),
        ("1", "/other"),
    ]


def test_opening_an_article_is_a_click_and_its_page_view_is_a_read(page, web):
    web.serve(
        "/3", web.tag() + "<p>" * 50_000 + "<article data-footfall-read=3 data-footfall-category=sport>"
    )
    load(
        page,
        web,
        LIST + "<script>onclick = event => event.target.text == 'Three' || event.preventDefault()</script>",
    )
    page.click("text=By")
    page.click("text=Three")
    until(lambda: len(web.of("pageview")) == 2 and web.of("click"))
    assert marked(web, "click") == [("3", "sport")]
    assert marked(web, "impression").count(("3", "sport")) == 1
    assert marked(web, "pageview") == [(None, None), ("3", "sport")]


def test_headlines_on_screen_are_counted_once_consent_comes(page, web):
    web.serve("*", LIST + web.tag("data-consent") + web.tag(name="articles"))
    page.goto(web.site)
    page.wait_for_timeout(400)
    page.evaluate("footfall('consent', true)")
    until(lambda: web.of("impression"))
    assert marked(web, "impression") == [("1", "news")]


def test_a_double_click_or_a_second_one_is_one_click(page, web):
    load(page, web, LIST + "<script>onclick = event => event.preventDefault()</script>")
    page.dblclick("text=One again")
    page.click("text=One again")
    settle(page, web)
    assert marked(web, "click") == marked(web, "impression") == [("1", "news")]


def test_a_list_that_an_app_takes_away_late_has_no_impressions_on_the_next_page(page, web):
    load(page, web, LIST)
    until(lambda: web.of("impression"))
    page.evaluate("""history.pushState(0, '', '/other');
        setTimeout(() => document.body.innerHTML = '<a data-footfall-article=9>Nine</a>', 500)""")
    until(lambda: len(web.of("impression")) > 1)
    assert marked(web, "impression") == [("1", "news"), ("9", None)]
