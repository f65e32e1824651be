import json

import pytest

from tests.tracker.recorder import OTHER, SITE, settle, until

BAIDU_ID = "0123456789abcdef0123456789abcdef"
# Does to `_hmt` what Baidu's script does: takes an array's commands, and puts an object in its place.
REPLACER = """data:text/javascript,var early = window._hmt || []; window.heard = [];
    window._hmt = {push() { heard.push(...[...arguments].map(command => command[0])) }};
    _hmt.push.apply(_hmt, early)"""


def early(*commands):
    return f"<script>var _hmt = _hmt || []; _hmt.push(...{json.dumps(commands)})</script>"


def push(page, *commands):
    page.evaluate("commands => { _hmt.push(...commands) }", list(commands))


def test_tongjis_own_snippet_works_with_only_its_url_changed(page, web):
    loader = f"""<script>var _hmt = _hmt || []; var hm = document.createElement("script");
        hm.src = "{web.collector}/tracker.js?{SITE}"; document.head.append(hm)</script>"""
    web.serve("*", loader)
    page.goto(f"{web.site}/a")
    settle(page, web)
    assert [(hit.site, hit.type) for hit in web.hits] == [(SITE, "pageview")]


def test_queued_settings_come_before_the_view_and_queued_events_after_it(page, web, visit):
    visit(html=early(["_trackEvent", "nav", "open"], ["_unknown", 1], None, ["_setUserId", 42]))
    settle(page, web)
    assert [(hit.type, hit.user) for hit in web.hits] == [("pageview", "42"), ("event", "42")]


def test_without_automatic_views_only_pushed_ones_count(page, web, visit):
    visit(html=early(["_setAutoPageview", False], ["_trackPageview", "/one"]), referer=f"{web.collector}/s")
    page.evaluate("history.pushState(0, '', '/ignored')")
    push(page, ["_trackPageview", "/two?id=1"])
    settle(page, web)
    assert web.paths() == ["/one", "/two?id=1"]
    assert [hit.referrer for hit in web.of("pageview")] == [f"{web.collector}/s", f"{web.site}/one"]


def test_events_custom_events_and_orders(page, web, visit):
    visit()
    push(
        page,
        ["_trackEvent", "视频", "播放", "片头", 0],
        ["_trackEvent", "video", "pause"],
        ["_trackCustomEvent", "search", {"words": "鞋", "results": 3}],
        ["_trackOrder", {"orderId": 1001, "orderTotal": "59.90", "item": [{"skuId": "1", "Price": "59.90"}]}],
    )
    settle(page, web)
    assert [(hit.type, hit.category, hit.name, hit.label, hit.value, hit.props) for hit in web.hits[1:]] == [
        ("event", "视频", "播放", "片头", 0, {}),
        ("event", "video", "pause", None, None, {}),
        ("event", None, "search", None, None, {"words": "鞋", "results": "3"}),
        ("order", None, "1001", None, 59.9, {}),
    ]


@pytest.mark.parametrize(
    "commands",
    [
        [
            ["_setCustomVar", 1, "visitor", 1, 1],
            ["_setCustomVar", 2, "visit", 1, 2],
            ["_setCustomVar", 3, "page", 1],
        ],
        [
            ["_setUserProperty", {"visitor": 1}],
            ["_setSessionProperty", {"visit": 1}],
            ["_setPageviewProperty", {"page": 1}],
        ],
    ],
)
def test_variables_last_as_long_as_their_scope(page, web, visit, clock, commands):
    clock.set_fixed_time(1_800_000_000)
    visit("/a", early(*commands))
    push(page, ["_trackEvent", "a", "b"])
    page.evaluate("history.pushState(0, '', '/route')")
    settle(page, web)
    visit("/b")
    settle(page, web)
    clock.set_fixed_time(1_800_009_000)
    visit("/next-visit")
    settle(page, web)
    carried = [" ".join(hit.props) for hit in web.hits if hit.type != "leave"]
    assert carried == ["visitor visit page"] * 2 + ["visitor visit"] * 2 + ["visitor"]


def test_a_slot_holds_one_variable_which_rides_on_later_hits_only(page, web, visit):
    visit()
    event = ["_trackEvent", "a", "b"]
    push(page, event, ["_setCustomVar", 1, "x", "1"], event, ["_setCustomVar", 1, "y", "2"], event)
    settle(page, web)
    assert sorted(list(hit.props) for hit in web.of("event")) == [[], ["x"], ["y"]]


def test_auto_tracking_is_a_consent_switch(page, web, visit):
    visit(html=early(["_setAutoTracking", False], ["_trackEvent", "a", "unwanted"]))
    page.wait_for_timeout(300)
    assert web.requests == []
    push(page, ["_setAutoTracking", True])
    settle(page, web)
    assert [hit.type for hit in web.hits] == ["pageview"]


def test_the_referrer_can_be_overridden_for_one_view(page, web, visit):
    visit(html=early(["_setReferrerOverride", "https://example.com/from"]))
    page.evaluate("history.pushState(0, '', '/b')")
    settle(page, web)
    assert [hit.referrer for hit in web.of("pageview")] == ["https://example.com/from", f"{web.site}/a"]


@pytest.mark.parametrize("second_snippet", ["none", "present", "late"])
def test_set_account_sends_later_commands_to_that_site_and_baidus_id_means_ours(
    page, web, visit, second_snippet
):
    commands = early(
        ["_setAccount", OTHER],
        ["_trackEvent", "a", "theirs"],
        ["_setAccount", SITE],
        ["_trackEvent", "a", "ours"],
    )
    visit(html=commands + web.tag(site=OTHER) * (second_snippet == "present"))
    if second_snippet == "late":
        page.add_script_tag(url=f"{web.collector}/tracker.js?{OTHER}")
    settle(page, web)
    assert sorted((hit.site, hit.name) for hit in web.of("event")) == [(SITE, "ours"), (OTHER, "theirs")]
    push(page, ["_setAccount", BAIDU_ID], ["_trackEvent", "a", "still ours"])
    until(lambda: (SITE, "still ours") in [(hit.site, hit.name) for hit in web.hits])


@pytest.mark.parametrize(
    ("address", "pushed"),
    [("/b", "/b"), ("/b?x=1", "/b"), ("/a#/b", "/b"), ("/a#/b", "/a#/b"), ("/app/b", "/b")],
)
@pytest.mark.parametrize("order", ["route(); track()", "track(); route()"])
def test_a_route_that_the_site_also_pushes_counts_once(page, web, visit, address, pushed, order):
    visit(html=early(["_requirePlugin", "UrlChangeTracker", {}], ["_trackPageview", "/a"]))
    page.evaluate(f"""() => {{
        const route = () => history.pushState(0, '', '{address}');
        const track = () => _hmt.push(['_trackPageview', '{pushed}']);
        {order}
    }}""")
    settle(page, web)
    assert web.paths() == ["/a", address]


def test_virtual_pages_count_beside_real_ones(page, web, visit):
    visit()
    push(
        page, ["_trackPageview", "/a?page=2"], ["_trackPageview", "/virtual"], ["_trackPageview", "/virtual"]
    )
    page.evaluate("history.pushState(0, '', '/b')")
    settle(page, web)
    assert sorted(web.paths()) == ["/a", "/a?page=2", "/b", "/virtual", "/virtual"]


@pytest.mark.parametrize("baidu_first", [False, True])
def test_baidus_script_and_ours_both_hear_each_command_once(page, web, visit, baidu_first):
    if baidu_first:
        visit(html=f'<script src="{REPLACER}"></script>' + early(["_setAccount", BAIDU_ID]))
    else:
        visit(html=early(["_setAccount", BAIDU_ID]))
    push(page, ["_trackEvent", "a", "one"])
    if not baidu_first:
        page.add_script_tag(url=REPLACER)
    push(page, ["_trackEvent", "a", "two"])
    settle(page, web)
    assert sorted(hit.name for hit in web.of("event")) == ["one", "two"]
    assert page.evaluate("heard") == ["_setAccount", "_trackEvent", "_trackEvent"]
