import pytest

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
def test_a_hit_answered_503_is_sent_again_with_its_id_and_age(page, web, visit, headers):
    web.status = 503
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


@pytest.mark.parametrize("status", [400, 403, 429])
def test_a_refused_hit_is_not_sent_again(page, web, visit, status):
    web.status = status
    visit()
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
