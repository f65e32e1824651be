import re

import pytest

from tests.serving import CHROME, eventually
from tests.tracker.recorder import SITE, settle, transports, until

NO_CONNECT = {"Content-Security-Policy": "connect-src 'none'"}
SHORT_PAUSES = "<script>Math.random = () => 0.005</script>"  # retries pause for a random part of their delay


def queued(page):
    return page.evaluate(f"JSON.parse(localStorage['footfall:{SITE}']).queue")


def test_hits_go_by_fetch_as_plain_text_so_a_swallowed_beacon_costs_nothing(page, web, visit):
    visit(html="<script>navigator.sendBeacon = () => true</script>")
    settle(page, web)
    assert web.paths() == ["/a"]
    assert transports(web) == {("POST", "/hit")}
    assert web.requests[0].headers["content-type"].startswith("text/plain")


def test_without_fetch_a_beacon_carries_the_hit(page, web, visit):
    visit(html="<script>fetch = undefined</script>")
    until(lambda: ("POST", "/hit") in transports(web))
    assert web.paths() == ["/a"]


def test_without_fetch_and_beacons_the_pixel_carries_the_hit(page, web, visit):
    visit(html="<script>fetch = navigator.sendBeacon = undefined</script>")
    settle(page, web)
    assert web.paths() == ["/a"]
    assert transports(web) == {("GET", "/hit.gif")}


def test_a_policy_that_allows_only_our_script_and_images_is_counted_through_the_pixel(page, web, visit):
    policy = f"default-src 'none'; script-src {web.collector}; img-src {web.collector}"
    visit(headers={"Content-Security-Policy": f"{policy}; require-trusted-types-for 'script'"})
    page.evaluate("""() => {
        footfall('event', {name: '注册 & #1', value: 0, props: {plan: '专业+版'}});
        const long = Object.fromEntries([...'abcdefghij'].map(key => [key, '长'.repeat(300)]));
        footfall('event', {name: 'too long for a request line', props: long});
    }""")
    until(lambda: len(web.hits) == 3)
    assert transports(web) == {("GET", "/hit.gif")}
    assert web.paths() == ["/a"]
    events = [(hit.name, hit.value, hit.props) for hit in web.of("event")]
    assert events == [("注册 & #1", 0, {"plan": "专业+版"}), ("too long for a request line", None, {})]


@pytest.mark.parametrize(
    ("attributes", "endpoint"),
    [("src=/stats/tracker.js", "/stats/hit"), ("src=/renamed/s.js data-endpoint=e", "/renamed/e")],
)
def test_it_works_behind_a_proxy_under_another_path_or_name(page, web, attributes, endpoint):
    tag = f"<script async {attributes} data-site={SITE}></script>"
    web.serve("*", tag, {"Content-Security-Policy": "default-src 'self'"})
    page.goto(f"{web.site}/deep/page")
    settle(page, web)
    assert web.paths() == ["/deep/page"]
    assert transports(web) == {("POST", endpoint)}


@pytest.mark.parametrize("headers", [None, NO_CONNECT], ids=["fetch", "pixel"])
@pytest.mark.parametrize("status", [408, 429, 503])
def test_a_hit_that_is_put_off_is_sent_again_with_its_id_and_age(page, web, visit, headers, status):
    web.status = status
    visit(html=f"{SHORT_PAUSES}<script>var time = 1.8e12; Date.now = () => time</script>", headers=headers)
    until(lambda: web.attempts)
    page.evaluate("time += 60_000")
    until(lambda: web.attempts[-1].age == 60)
    web.status = 204
    page.evaluate("time += 1000")  # a page loads an image once, and only the age makes its address new
    until(lambda: not queued(page))
    [hit] = web.of("pageview")
    assert hit.id == web.attempts[0].id
    assert hit.age >= 60


@pytest.mark.parametrize("headers", [None, NO_CONNECT], ids=["fetch", "pixel"])
def test_the_pauses_after_a_429_double_up_to_a_limit(page, web, visit, headers):
    web.status = 429
    noting_pauses = """<script>
        var pauses = [], wait = setTimeout;
        Math.random = () => 1;
        setTimeout = (action, pause) => pauses.push(pause / 1000) < 9 && wait(action);
    </script>"""
    visit(html=noting_pauses, headers=headers)
    until(lambda: page.evaluate("pauses.length") >= 9)
    retries = [pause for pause in page.evaluate("pauses") if pause != 1500]  # that one times a long read
    assert retries[:8] == [4, 8, 16, 32, 64, 128, 256, 256]


@pytest.mark.parametrize("headers", [None, NO_CONNECT], ids=["fetch", "pixel"])
def test_hits_that_were_stored_and_then_answered_429_count_once(chromium, web, server, headers):
    site, stored = server.add_site("localhost"), []

    def refuse_after_storing(route):
        """The first array, or the third of its pixels."""
        response = route.fetch()
        stored.append(route.request.method)
        refused = stored in (["POST"], ["GET"] * 3)
        route.fulfill(response=response, status=429 if refused else response.status)

    def ask(sql):
        return server.run("sql", sql.format(site=site), "--format", "TSV").split()

    events = "<script>_footfall = [['event', {name: 'a'}], ['event', {name: 'b'}]]</script>"
    tag = f"<script src={server.url}/tracker.js data-site={site}></script>"
    web.serve("*", SHORT_PAUSES + events + tag, headers)
    with chromium.new_context(user_agent=CHROME) as context:
        context.route(re.compile(r"/hit(\.gif|$)"), refuse_after_storing)
        page = context.new_page()
        page.goto(f"{web.site}/a")
        until(lambda: page.evaluate(f"JSON.parse(localStorage['footfall:{site}']).queue") == [])
        page.evaluate("footfall('consent', false)")
    repeats = "SELECT sum(hits) FROM refusals WHERE site = '{site}' AND reason = 'duplicate'"
    eventually(lambda: int(ask(repeats)[0]) >= 3)
    assert ask("SELECT type || name FROM hits WHERE site = '{site}' ORDER BY 1") == [
        "eventa",
        "eventb",
        "pageview",
    ]


@pytest.mark.parametrize("headers", [None, NO_CONNECT], ids=["fetch", "pixel"])
@pytest.mark.parametrize("status", [400, 403, 413])
def test_a_refused_hit_is_not_sent_again(page, web, visit, status, headers):
    web.status = status
    visit(headers=headers)
    until(lambda: web.attempts and not queued(page))
    web.status = 204
    settle(page, web)
    assert web.hits == []


def test_hits_made_offline_arrive_in_order_when_the_network_returns(page, web, visit):
    visit()
    settle(page, web)
    page.context.set_offline(True)
    page.evaluate("for (const name of 'abc') footfall('event', {name})")
    page.wait_for_timeout(200)
    assert web.of("event") == []
    page.context.set_offline(False)
    until(lambda: len(web.of("event")) == 3)
    assert [hit.name for hit in web.of("event")] == ["a", "b", "c"]


@pytest.mark.parametrize(("hours", "paths"), [(23, ["/a", "/b"]), (25, ["/b"])])
def test_a_later_page_sends_what_was_left_within_the_last_day(page, web, visit, clock, hours, paths):
    clock.set_fixed_time(1_800_000_000)
    web.status = 503
    visit("/a")
    until(lambda: web.attempts)
    page.goto("about:blank")
    clock.set_fixed_time(1_800_000_000 + hours * 3600)
    web.status = 204
    visit("/b")
    settle(page, web)
    assert web.paths() == paths


def test_the_queue_keeps_the_newest_200_hits_and_sends_them_all(page, web, visit):
    web.status = 503
    visit(html=SHORT_PAUSES)
    page.evaluate("for (let value = 0; value < 500; value++) footfall('event', {name: 'n', value})")
    assert len(queued(page)) == 200
    page.wait_for_timeout(200)
    web.status = 204
    until(lambda: not queued(page))
    assert sorted(hit.value for hit in web.of("event")) == list(range(300, 500))


def test_a_burst_of_large_hits_all_arrive(page, web, visit):
    visit()
    page.evaluate("""() => {
        const props = Object.fromEntries(Array.from({length: 100}, (_, key) => [key, '长'.repeat(300)]));
        for (let value = 0; value < 10; value++) footfall('event', {name: 'n', value, props});
    }""")
    until(lambda: len(web.of("event")) == 10)
    assert {len(hit.props) for hit in web.of("event")} == {100}


def test_a_view_that_waits_for_its_title_is_sent_when_the_page_closes(page, web, visit):
    visit()
    page.evaluate("history.pushState(0, '', '/b'); location = 'about:blank'")
    until(lambda: len(web.paths()) == 2)
    assert sorted(web.paths()) == ["/a", "/b"]
