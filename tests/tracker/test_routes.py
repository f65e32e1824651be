"""Single-page apps that do things in their own order, and at their own pace."""

import pytest

from tests.tracker.recorder import SITE, hide, settle, until
from tests.tracker.test_hmt import early, push

NOW = 1_800_000_000
RENDER = """<script>function render(id) {
    document.title = `Article ${id}`;
    main.innerHTML = `<article data-footfall-read=${id}>`;
}</script><main id=main data-footfall-category=news></main>"""


def described(web):
    return [(hit.url.removeprefix(web.site), hit.title, hit.article) for hit in web.of("pageview")]


@pytest.mark.parametrize(
    ("prelude", "render"),
    [("", ""), ("navigation = undefined", "document.body.append('b')")],
    ids=["new", "old"],
)
def test_a_router_that_kept_push_state_is_followed(page, web, visit, prelude, render):
    visit(html=f"<body><script>{prelude}; var go = history.pushState.bind(history, 0, '')</script>")
    page.evaluate(f"go('/b'); document.title = 'B'; {render}")
    until(lambda: web.paths() == ["/a", "/b"])


@pytest.mark.parametrize(
    ("address", "pushed", "views"),
    [
        ("/soft/download", "/download", 2),
        ("/#/soft/download", "/download", 2),
        ("/soft/download?from=a", "/soft/download", 1),
        ("/v1/#/download", "/download", 1),
    ],
)
def test_seconds_later_only_the_pages_own_path_is_a_repeat(page, web, visit, clock, address, pushed, views):
    clock.set_fixed_time(NOW)
    visit(address)
    clock.set_fixed_time(NOW + 4)
    push(page, ["_trackPageview", pushed])
    settle(page, web)
    assert web.paths() == [address, pushed][:views]


@pytest.mark.parametrize("delay", [500, 1500])
def test_a_title_and_article_rendered_late_go_to_their_route(reader, web, delay):
    web.serve("*", f"{RENDER}<script>render(1)</script>{web.tag()}")
    reader.goto(f"{web.site}/1")
    reader.evaluate(f"history.pushState(0, '', '/2'); setTimeout(render, {delay}, 2)")
    until(lambda: len(web.paths()) == 2)
    assert described(web) == [("/1", "Article 1", "1"), ("/2", "Article 2", "2")]
    assert [hit.category for hit in web.of("pageview")] == ["news", "news"]
    assert [(hit.url[-2:], hit.title) for hit in web.of("leave")] == [("/1", "Article 1")]


def test_an_apps_first_page_may_be_rendered_late_too(page, web, visit):
    visit("/1", f"<div id=app></div>{RENDER}<script>onload = () => setTimeout(render, 500, 1)</script>")
    until(web.paths)
    assert described(web) == [("/1", "Article 1", "1")]


def test_a_page_rendered_just_before_its_route_is_not_taken_for_the_last(page, web, visit):
    visit("/", RENDER)
    page.evaluate("""history.pushState(0, '', '/1'); render(1);
        setTimeout(() => { render(2); history.pushState(0, '', '/2') }, 400)""")
    until(lambda: len(web.paths()) == 3)
    assert described(web)[1:] == [("/1", "Article 1", "1"), ("/2", "Article 2", "2")]


def test_a_virtual_view_on_an_article_is_no_second_read(page, web, visit):
    visit("/1", f"{RENDER}<script>render(1)</script>")
    push(page, ["_trackPageview", "/share"])
    settle(page, web)
    assert [hit.article for hit in web.of("pageview")] == ["1", None]


def test_every_view_has_a_leave_even_of_no_seconds(page, web, visit, clock):
    clock.set_fixed_time(NOW)
    visit()
    page.evaluate("history.pushState(0, '', '/b')")
    hide(page)
    hide(page, False)
    hide(page)
    settle(page, web)
    assert [(hit.url[-2:], hit.seconds) for hit in web.of("leave")] == [("/a", 0), ("/b", 0)]


def test_a_page_opened_in_the_background_has_its_leave_at_once(page, web, visit):
    visit(html="<script>Object.defineProperty(document, 'hidden', {value: true})</script>")
    until(lambda: web.of("leave"))
    assert [(hit.type, hit.seconds) for hit in web.hits] == [("pageview", 0), ("leave", 0)]


def test_each_of_two_real_tabs_has_its_own_visible_time(firefox, web):
    web.serve("*", f"<script>var time = 1.8e12; Date.now = () => time</script>{web.tag()}")
    with firefox.new_context() as context:
        read = context.new_page()
        read.goto(f"{web.site}/read")
        read.evaluate("time += 12_000")
        other = context.new_page()
        other.goto(f"{web.site}/other")
        until(lambda: read.evaluate("document.hidden"))
        for tab in (read, other):
            tab.evaluate("time += 2000")
        other.goto("about:blank")
        other.close()
        until(lambda: not read.evaluate("document.hidden"))
        read.evaluate("time += 10_000")
        read.goto("about:blank")
        until(lambda: len(web.of("leave")) == 3)
    seconds = sorted((hit.url.removeprefix(web.site), hit.seconds) for hit in web.of("leave"))
    assert seconds == [("/other", 2), ("/read", 10), ("/read", 12)]


@pytest.mark.parametrize(
    ("system", "points", "touch"), [("Macintosh", 5, True), ("Macintosh", 0, False), ("Windows", 5, False)]
)
def test_hits_tell_an_ipad_from_a_mac_and_a_program_from_a_person(page, web, visit, system, points, touch):
    fake = f"{{userAgent: {{value: '{system}'}}, maxTouchPoints: {{value: {points}}}}}"
    visit(html=f"<script>Object.defineProperties(navigator, {fake})</script>")
    settle(page, web)
    assert (web.hits[0].touch, web.hits[0].webdriver) == (touch, True)


def test_an_apps_own_scheme_is_counted(page, web):
    """No browser opens that scheme, so the tracker is given the location that an app's would have."""
    build = page.request.get(f"{web.collector}/tracker.js").text()
    script = f"(location => {{ {build} }})(new URL('capacitor://localhost/home'))"
    web.serve("*", f"<script data-site={SITE} data-endpoint={web.collector}/hit>{script}</script>")
    page.goto(web.site)
    assert until(lambda: web.hits)[0].url == "capacitor://localhost/home"


def test_consent_counts_the_last_pushed_view_and_nothing_else_from_before(page, web, visit):
    before = early(["_setAutoPageview", False], ["_trackPageview", "/one"], ["_trackEvent", "a", "b"])
    visit(html=before, options="data-consent")
    push(page, ["_trackPageview", "/two"])
    assert page.evaluate("_footfall.stored === undefined")
    page.evaluate("footfall('consent', true)")
    settle(page, web)
    assert [(hit.type, hit.url) for hit in web.hits] == [("pageview", f"{web.site}/two")]


def test_an_event_queued_before_consent_is_dropped_and_one_after_it_is_sent(page, web, visit):
    queue = "_footfall = [['event', {name: 'before'}], ['consent', true], ['event', {name: 'after'}]]"
    visit(html=f"<script>{queue}</script>" + early(["_trackEvent", "a", "other"]), options="data-consent")
    settle(page, web)
    assert [hit.name for hit in web.hits] == [None, "after", "other"]
