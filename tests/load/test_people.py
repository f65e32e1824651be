"""Who a hit is from: users, visitors whom a back end names, nobody, and senders who share an id."""

import time

import pytest

from footfall.load.loader import Loader
from footfall.reports import funnel
from footfall.sites import Funnel, Goal, Site, Step
from tests.load.mishaps import frozen

T = (int(time.time()) // 86400 - 9) * 86400 + 4 * 3600  # noon in Shanghai
DAY = 86400
HENAN = "202.102.224.68"
AD = {"url": "https://example.com/?hmsr=baidu&hmpl=cpc", "ip": HENAN, "visitor": "v", "time": T}
BACK_END = {"ip": None, "user_agent": None}
ORDER = BACK_END | {"type": "order", "name": "A-1", "value": 299}


@pytest.fixture
def site(install):
    funnels = (Funnel("Buy", (Step("pageview"), Step("order"))),)
    goals = (Goal("Buy", Step("order")), Goal("Read", Step("pageview")))
    return install.save_site(
        Site(name="Shop", hosts=("example.com", "localhost"), goals=goals, funnels=funnels)
    )


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("named", [{"user": "ann"}, {"visitor": "v"}, {"visitor": "v", "user": "ann"}])
@pytest.mark.parametrize(("later", "visits"), [(60, 1), (7200, 2), (5 * DAY, 2)])
def test_a_back_ends_order_goes_to_the_ad_that_brought_the_buyer(
    site, feed, table, together, named, later, visits
):
    browsing = [AD, AD | {"time": T + 5, "type": "leave", "user": "ann"}]
    order = ORDER | named | {"time": T + later}
    for batch in [[*browsing, order]] if together else [browsing, [order]]:
        feed(site, *batch)
    assert table("revenue,visits,visitors", "source,province") == [("Baidu", "CN-HA", 299, visits, 1)]
    assert table("revenue,users", "browser") == [("Chrome", 299, 1)]
    assert table("orders", "visitor_type") == [("new" if later < DAY else "returning", 1)]


def test_an_order_that_names_the_user_ends_the_funnel_of_the_open_visit(install, site, feed):
    feed(site, AD | {"user": "ann"})
    feed(site, ORDER | {"user": "ann", "time": T + 60})
    feed(site, AD | {"time": T + 70})
    steps = funnel(install, site, [("name", "Buy"), ("from", "2020-01-01")])["steps"]
    assert [step["visits"] for step in steps] == [1, 1]
    sql = "SELECT action FROM footfall.hits WHERE site = %s ORDER BY time"
    assert install.clickhouse.query(sql, [site.id]).result_rows == [(1,), (2,), (3,)]


def test_each_order_of_a_nightly_batch_takes_the_visit_before_it(site, feed, table):
    letter = {"url": "https://example.com/?utm_source=letter", "visitor": "phone", "time": T + 2 * DAY}
    feed(site, AD | {"user": "ann's"}, letter | {"user": "ann's"})
    orders = (ORDER | {"user": "ann's", "name": f"{n}", "value": n, "time": T + n * DAY} for n in (-1, 1, 3))
    feed(site, *orders)
    assert table("revenue", "source") == [("", -1), ("Baidu", 1), ("letter", 3)]


def test_a_user_of_another_site_is_somebody_else(install, site, feed, table):
    feed(install.save_site(Site(name="Other", hosts=("example.com",))), AD | {"user": "ann"})
    feed(site, ORDER | {"user": "ann", "time": T + 60}, ORDER | {"user": "bo", "name": "B", "time": T + 61})
    assert table("revenue,visitors", "source") == [("", 598, 2)]


def test_what_a_back_end_does_say_stands(site, feed, table):
    feed(site, AD)
    feed(site, ORDER | {"visitor": "v", "time": T + 7200, "ip": "202.96.128.86"})
    feed(site, {"visitor": "v", "time": T + DAY, "ip": HENAN})  # a browser's request, with no referrer
    assert table("visits", "source,province") == [
        ("", "CN-HA", 1),
        ("Baidu", "CN-GD", 1),
        ("Baidu", "CN-HA", 1),
    ]


def test_with_the_shards_split_between_loaders_the_order_still_finds_its_source(
    install, site, admit, feed, table
):
    feed(site, AD | {"user": "ann"})
    loaders = [Loader(install, shares=True) for _ in range(2)]
    for loader in loaders * 2:
        loader.load_round()
    assert loaders[0].batches.append(
        admit(site, ORDER | {"user": "ann", "time": T + 60}), {}, T + 60, 1 << 30
    )
    for loader in loaders:
        loader.load_round()
    for loader in loaders:
        loader.leave()
    assert table("revenue,visitors", "source,province") == [("Baidu", "CN-HA", 299, 1)]


def test_server_hits_that_name_nobody_are_views_with_no_visitor(site, feed, table):
    feed(site, *(BACK_END | {"time": T + n} for n in range(3)), BACK_END | {"type": "event", "time": T})
    feed(site, {"type": "impression", "article": 1, "time": T})
    assert table("pageviews,events,visitors,visits,ips") == (3, 1, 0, 0, 0)
    assert table("impressions", filter="goal==Read") == (0,)
    feed(site, ORDER | {"time": T}, ORDER | {"time": T, "name": "B"})
    assert table("conversions,revenue", "goal") == [("Buy", 2, 598)]


def test_users_are_counted_once_on_any_device(site, feed, table):
    feed(site, AD | {"user": "ann"}, AD | {"user": "ann", "visitor": "phone"}, AD | {"visitor": "guest"})
    feed(site, AD | {"user": "bo", "type": "leave"}, {"type": "call", "name": "x", "user": "cy", "time": T})
    assert table("users,visitors") == (2, 3)


def test_what_is_set_after_the_only_page_view_is_shown(site, feed, table):
    feed(site, AD, AD | {"type": "leave", "user": "ann", "props": {"plan": "pro"}}, AD | {"visitor": "w"})
    assert table("visitors,visits", "prop:plan") == [("pro", 1, 1)]
    assert table("visitors", "prop") == [("plan", 1)]
    assert table("visits,bounce_rate", filter="user_id==ann") == (1, 1)


@pytest.mark.parametrize("api_first", [False, True])
@pytest.mark.parametrize("who", [{"visitor": "v"}, {}, BACK_END])
def test_the_same_id_to_hit_and_to_the_api_is_one_hit(site, feed, beacons, table, who, api_first):
    ways = [
        lambda: beacons({"id": "x", "visitor": who.get("visitor")}),
        lambda: feed(site, who | {"id": "x"}),
    ]
    for send in reversed(ways) if api_first else ways:
        send()
    assert table("pageviews") == (1,)


def test_a_back_end_need_not_name_the_visitor_of_a_hit_that_it_repeats(site, feed, beacons, table):
    beacons({"id": "x", "visitor": "v"})
    feed(site, {"id": "x"})
    assert table("pageviews") == (1,)


def test_a_new_arrival_in_an_open_visit_keeps_the_visitors_place(site, feed, table):
    feed(site, AD | {"time": None})
    feed(site, BACK_END | {"visitor": "v", "referrer": "https://example.org/"})
    assert table("visits", "province") == [("CN-HA", 2)]


def test_two_visitors_may_use_the_same_id(site, feed, beacons, table):
    for _ in range(2):
        beacons({"id": "1", "visitor": "v"}, {"id": "1", "visitor": "w"})
        feed(site, {"id": "1", "visitor": "x"})
    assert table("pageviews,visitors") == (3, 3)


def test_a_driven_browser_is_a_robot_except_on_loopback_pages(beacons, table):
    beacons({"webdriver": True}, {"webdriver": True, "url": "http://localhost:3000/"})
    assert table("pageviews", "host") == [("localhost", 1)]


def test_a_batch_that_is_tried_again_does_not_take_after_its_own_rows(install, site, admit, feed, table):
    feed(site, AD | {"user": "ann"})
    loader = Loader(install)
    assert loader.batches.append(admit(site, ORDER | {"user": "ann", "time": T + 7200}), {}, T, 1 << 30)
    with frozen(loader, before="add"):  # the order is stored, and its visit is not
        feed(site, {"type": "event", "user": "ann", "time": T + 7210} | BACK_END)
    assert table("revenue,events,visits", "source") == [("Baidu", 299, 1, 2)]


def test_a_mac_with_a_touch_screen_is_an_ipad(beacons, table):
    safari = (
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/17.5 Safari/605.1.15"
    )
    beacons({"visitor": "ipad", "touch": True}, {"visitor": "mac"}, user_agent=safari)
    assert table("visits", "device,os") == [("desktop", "macOS", 1), ("tablet", "iOS", 1)]
