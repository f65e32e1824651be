import pytest

from tests.tracker.recorder import OTHER, SITE, hide, settle, until


def test_a_page_view_describes_the_page_and_the_visitor(page, web, visit):
    visit("/中文?p=1", referer=f"{web.collector}/search")
    settle(page, web)
    [hit] = web.hits
    assert (hit.site, hit.type, hit.title) == (SITE, "pageview", "Home")
    assert (hit.url, hit.referrer) == (f"{web.site}/%E4%B8%AD%E6%96%87?p=1", f"{web.collector}/search")
    assert (hit.screen, hit.language) == ("1280x720", page.evaluate("navigator.language"))
    assert (hit.visits, hit.age, hit.reload) == (1, 0, False)
    assert hit.visitor


def test_replacing_the_query_is_no_view_but_replacing_the_path_is(page, web, visit):
    visit("/a")
    page.evaluate("history.replaceState(0, '', '/a?sort=1'); history.replaceState(0, '', '/b')")
    settle(page, web)
    assert web.paths() == ["/a", "/b"]


def test_pushing_another_query_is_a_view_and_pushing_the_same_address_is_not(page, web, visit):
    visit("/?p=12")
    page.evaluate("history.pushState(0, '', '/?p=13'); history.pushState(0, '', '/?p=13')")
    settle(page, web)
    assert web.paths() == ["/?p=12", "/?p=13"]


def test_hash_routes_and_back_count_once_each_and_an_anchor_adds_none(page, web, visit):
    visit("/#/a", "<a href='#/b' id=b>b</a>")
    page.click("#b")
    page.go_back()
    settle(page, web)
    assert web.paths() == ["/#/a", "/#/b", "/#/a"]
    assert web.of("pageview")[2].reload


@pytest.mark.parametrize("start", ["/a", "/#/a"])
def test_a_click_on_an_anchor_is_no_view(page, web, visit, start):
    visit(start, "<a href='#top'>top</a>")
    page.click("a")
    settle(page, web)
    assert web.paths() == [start]


def test_a_hash_router_that_starts_up_is_no_second_view(page, web, visit):
    visit("/")
    page.evaluate("history.replaceState(0, '', '#/')")
    settle(page, web)
    assert web.paths() == ["/"]


def test_a_title_set_just_after_the_route_is_the_one_sent(page, web, visit):
    visit()
    page.evaluate("""() => {
        history.pushState(0, '', '/b');
        footfall('event', {name: 'opened'});
        setTimeout(() => document.title = '新标题', 50);
    }""")
    until(lambda: web.of("event"))
    assert [hit.title for hit in web.of("pageview")] == ["Home", "新标题"]


def test_only_the_first_view_of_an_app_carries_the_outside_referrer(page, web, visit):
    visit(referer=f"{web.collector}/s?wd=x")
    page.evaluate("history.pushState(0, '', '/b')")
    settle(page, web)
    views = [(hit.referrer, hit.visits) for hit in web.of("pageview")]
    assert views == [(f"{web.collector}/s?wd=x", 1), (f"{web.site}/a", 1)]


def test_a_reload_and_back_are_not_arrivals(page, web, visit):
    visit("/a")
    for move in (page.reload, lambda: page.goto(f"{web.site}/b"), page.go_back):
        settle(page, web)
        move()
    settle(page, web)
    assert [hit.reload for hit in web.of("pageview")] == [False, True, False, True]


def test_the_snippet_twice_counts_once_and_two_sites_count_once_each(page, web, visit):
    visit(html=web.tag() + web.tag(site=OTHER))
    page.evaluate("history.pushState(0, '', '/b')")
    until(lambda: len(web.of("pageview")) == 4)
    settle(page, web)
    assert sorted(hit.site for hit in web.of("pageview")) == [SITE, SITE, OTHER, OTHER]


def test_the_page_is_right_without_a_referer_header(page, web, visit):
    visit("/private/page", headers={"Referrer-Policy": "no-referrer"})
    settle(page, web)
    assert "referer" not in web.requests[0].headers
    assert web.paths() == ["/private/page"]


def test_a_saved_file_sends_nothing(page, web, tmp_path):
    saved = tmp_path / "page.html"
    saved.write_text(web.tag("onload='window.ran = true'"))
    page.goto(saved.as_uri())
    page.evaluate("footfall('event', {name: 'x'})")
    page.wait_for_timeout(300)
    assert page.evaluate("ran")
    assert web.requests == []


def test_visitors_differ_when_math_random_repeats_and_the_clock_is_years_off(chromium, web):
    web.serve("*", f"<script>Math.random = () => 0.5; Date.now = () => 2.4e12</script>{web.tag()}")
    for count in (1, 2):
        with chromium.new_context() as context:
            context.new_page().goto(web.site)
            until(lambda count=count: len(web.of("pageview")) == count)
    first, second = web.of("pageview")
    assert first.visitor != second.visitor
    assert {(hit.age, hit.since, hit.visits) for hit in (first, second)} == {(0, 0, 1)}


def test_thirty_idle_minutes_begin_a_returning_visitors_next_visit(page, web, visit, clock):
    for minute in (0, 29, 58, 89, -600):  # at last the clock is set back
        clock.set_fixed_time(1_800_000_000 + minute * 60)
        visit(f"/{minute}")
        settle(page, web)
    views = web.of("pageview")
    assert [(hit.visits, hit.since // 60) for hit in views] == [(1, 0), (1, 29), (1, 58), (2, 89), (2, 0)]
    assert len({hit.visitor for hit in views}) == 1


def test_only_visible_time_is_reported_and_each_second_once(page, web, visit, clock):
    def at(second):
        clock.set_fixed_time(1_800_000_000 + second)

    at(0)
    visit("/a")
    at(40)
    hide(page)
    at(500)
    hide(page, False)
    at(507)
    page.evaluate("history.pushState(0, '', '/b')")
    settle(page, web)
    at(510)
    page.goto("about:blank")
    until(lambda: len(web.of("leave")) == 3)
    trail = [(hit.type, hit.url[-2:], hit.seconds) for hit in web.hits]
    assert trail == [
        ("pageview", "/a", 0),
        ("leave", "/a", 40),
        ("leave", "/a", 7),
        ("pageview", "/b", 0),
        ("leave", "/b", 3),
    ]


def test_a_long_read_is_reported_once_before_its_visit_ends(page, web, visit, clock):
    clock.install()
    visit()
    settle(page, web)
    clock.run_for(3 * 3600 * 1000)
    settle(page, web)
    assert [hit.seconds // 60 for hit in web.of("leave")] == [25]
