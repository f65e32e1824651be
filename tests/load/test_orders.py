"""Money counts once, and an order can be struck."""

import time
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest

from footfall.buffer.lane import LIVE
from footfall.hit import Reason, Refused
from footfall.load import strike
from footfall.load.loader import Loader
from footfall.load.orders import Orders
from footfall.load.strike import strike_order
from footfall.sites import Goal, Site, Step
from footfall.store.migrate import migrate
from tests.load.mishaps import frozen

T = int(time.time()) - 3 * 86400
ORDER = {"type": "order", "name": "订单 'A-1'", "value": 299, "visitor": "v"}
MONEY = "orders,revenue"


@pytest.fixture
def site(install):
    return install.save_site(Site(name="Shop", hosts=("example.com",), goals=(Goal("Buy", Step("order")),)))


def test_an_order_id_counts_once_from_the_page_and_the_back_end(site, feed, beacons, table, select):
    feed(site, ORDER | {"time": T, "visitor": None})
    beacons(ORDER | {"id": "first"}, ORDER | {"id": "reloaded"})
    beacons(ORDER | {"id": "on the phone", "visitor": "w"}, ORDER | {"name": "B"}, ORDER | {"name": "B"})
    assert table(MONEY) == (2, 598)
    assert select("reason, sum(hits)", "refusals", "GROUP BY reason") == [("duplicate", 4)]


def test_orders_without_an_id_and_those_of_other_sites_and_of_robots_do_not_meet(install, site, feed, table):
    feed(install.save_site(Site(name="Other", hosts=("example.com",))), ORDER)
    feed(site, ORDER | {"user_agent": "Baiduspider"}, ORDER, *[ORDER | {"name": None, "value": 1}] * 2)
    assert table(MONEY) == (3, 301)


def test_years_of_orders_that_are_posted_twice_count_once(site, feed, select):
    for _ in range(2):
        feed(site, *(ORDER | {"name": str(days), "time": T - days * 86400} for days in (0, 400, 3000)))
    assert select("sum(orders)", "summaries", "AND dimension = ''") == [(3,)]


def test_of_two_batches_in_flight_only_one_counts_an_order(install, site, admit):
    (hit,) = admit(site, ORDER)
    first, second, again = (Orders(install, LIVE, [hit], token) for token in ("a", "b", "a"))
    assert [each.count(hit) for each in (first, second, again)] == [True, False, True]
    second.release()
    assert not Orders(install, LIVE, [hit], "c").count(hit)
    first.release()
    assert not install.redis.exists(LIVE.order_claims)


@pytest.mark.parametrize("step", ["add_hits", "add", "add_refusals"])
def test_an_order_whose_batch_is_taken_over_counts_once(install, site, admit, feed, table, step):
    loader = Loader(install)
    assert loader.batches.append(admit(site, ORDER), {}, int(time.time()), 1 << 30)
    with frozen(loader, before=step):
        feed(site, ORDER | {"visitor": "w"})
    assert table(MONEY + ",visitors") == (1, 299, 1)


def test_the_upgrade_remembers_the_orders_that_are_stored(install, site, feed, table):
    feed(site, ORDER)
    (name,) = (
        each.name for each in (files("footfall.store") / "migrations").iterdir() if "counting" in each.name
    )
    install.clickhouse.command("TRUNCATE footfall_private.orders")
    sql = "ALTER TABLE footfall_private.migrations DELETE WHERE name = %s"
    install.clickhouse.command(sql, [name], settings={"mutations_sync": 1})
    migrate(install.clickhouse, install.settings)
    feed(site, ORDER)
    assert table(MONEY) == (1, 299)


def test_an_absurd_order_is_refused_and_an_absurd_events_value_left_out(site, admit, beacons, table):
    for value in (1e14, -1e14, 1e9 + 1):
        with pytest.raises(Refused, match="at most 1,000,000,000") as refusal:
            beacons(ORDER | {"value": value})
        assert refusal.value.reason is Reason.TOO_LARGE
    beacons(ORDER | {"value": 1e9}, {"type": "event", "value": 1e14})
    assert table("revenue,events,event_value") == (1e9, 1, 0)
    assert admit(site, ORDER | {"value": 1e14})[0].value == 1e14  # a back end is believed
    with pytest.raises(Refused):
        admit(site, ORDER | {"value": 1e15})


@pytest.fixture
def shop(site, feed):
    """A forged order that began its visit, and a real one."""
    forged = ORDER | {"value": 999_999_999.99, "referrer": "https://www.baidu.com/", "time": T}
    feed(site, forged, {"visitor": "v", "time": T + 5}, ORDER | {"name": "B", "visitor": "w", "value": 0.1})


def check_struck(table):
    assert table(MONEY + ",visits,visitors,visit_duration") == (1, 0.1, 2, 2, 2.5)
    assert table(MONEY + ",visits,visitors,visit_duration", filter="browser_version!=0") == (
        1,
        0.1,
        2,
        2,
        2.5,
    )
    assert table(MONEY, "source") == [("", 1, 0.1)]
    assert table("revenue", "order") == [("B", 0.1)]
    assert table("conversions", "goal") == [("Buy", 1)]


def test_a_struck_order_leaves_every_figure_and_does_not_come_back(install, site, shop, feed, table):
    with ThreadPoolExecutor() as tabs:
        assert list(tabs.map(lambda _: strike_order(install, site.id, ORDER["name"]), range(2))) == [True] * 2
    assert (strike_order(install, site.id, ORDER["name"]), strike_order(install, site.id, "C")) == (
        True,
        False,
    )
    feed(site, ORDER)
    check_struck(table)


def test_a_strike_does_not_wait_for_the_visits_to_be_rewritten(install, site, shop, table):
    install.clickhouse.command("SYSTEM STOP MERGES footfall.visit_history")
    try:
        assert strike_order(install, site.id, ORDER["name"])
        check_struck(table)
        assert table(MONEY, filter="depth!=21+") == (1, 0.1)
    finally:
        install.clickhouse.command("SYSTEM START MERGES footfall.visit_history")


@pytest.mark.parametrize("step", ["_COPY", "delete_rows"])
def test_a_strike_that_was_cut_short_can_be_finished(install, site, shop, table, step):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strike, step, "SELECT throwIf(1)")
        with pytest.raises(Exception, match=r"throwIf|not callable"):
            strike_order(install, site.id, ORDER["name"])
    assert strike_order(install, site.id, ORDER["name"])
    check_struck(table)


def test_a_back_end_may_send_an_order_whose_id_a_forged_one_had_taken(install, site, feed, beacons, table):
    beacons(ORDER | {"value": 0})
    assert strike_order(install, site.id, ORDER["name"])
    beacons(ORDER | {"value": 1})
    for _ in range(2):
        feed(site, ORDER)
    assert table(MONEY) == (1, 299)
    assert strike_order(install, site.id, ORDER["name"])
    feed(site, ORDER)
    assert table(MONEY) == table(MONEY, filter="browser_version!=0") == (0, 0)
