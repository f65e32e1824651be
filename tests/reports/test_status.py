import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from footfall.reports import health, realtime, sparklines, status
from footfall.sites import Site


def test_a_live_visitor_is_on_the_page_of_their_latest_action(install, site, feed):
    now = int(time.time())
    feed(
        site,
        {"time": now - 600, "visitor": "gone"},
        {"time": now - 100, "visitor": "a", "referrer": "https://www.baidu.com/", "ip": "202.102.224.68"},
        {"time": now - 50, "visitor": "a", "url": "https://example.com/b"},
        {"time": now - 50, "type": "call", "name": "api"},
    )
    live = realtime(install, site, [("lang", "en")])
    assert (live["visitors"], live["pages"]) == (1, [{"path": "/b", "visitors": 1}])
    assert live["sources"] == [{"source": "Baidu", "visitors": 1}]
    assert live["labels"]["province"] == {"CN-HA": "Henan"}
    assert len(live["minutes"]) == 30
    busy = {minute["minute"]: minute["pageviews"] for minute in live["minutes"] if minute["pageviews"]}
    assert sum(busy.values()) == 3
    assert min(busy) == f"{datetime.fromtimestamp(now - 600, ZoneInfo(site.timezone)):%Y-%m-%d %H:%M}"


@pytest.mark.parametrize("identity", [{"visitor": "a"}, {}], ids=["with an id", "without one"])
def test_a_visitor_who_stays_through_midnight_is_one_live_visitor(
    install, site, feed, at, monkeypatch, identity
):
    feed(site, *({"time": time} | identity for time in (at("23:58", -1), at("00:00"), at("00:02"))))
    monkeypatch.setattr(
        status, "clock", lambda _: datetime.fromtimestamp(at("00:02:30"), ZoneInfo(site.timezone))
    )
    live = realtime(install, site)
    assert live["visitors"] == 1
    assert [minute["pageviews"] for minute in live["minutes"][-5:]] == [1, 0, 1, 0, 1]


def test_health_tells_of_the_last_hit_and_of_dropped_ones(install, site, feed, at):
    quiet = {"last_hit": None, "refusals": [], "untrusted_proxy": False, "proxy_address": None}
    assert health(install, site) == quiet
    feed(site, {"time": at("10:00")}, {"user_agent": "Googlebot/2.1 (+http://www.google.com/bot.html)"})
    assert health(install, site) == quiet | {
        "last_hit": datetime.fromtimestamp(at("10:00"), UTC).isoformat(),
        "refusals": [{"reason": "robot", "detail": "", "hits": 1}],
    }


def test_health_names_a_proxy_until_most_hits_come_past_it(install, site, feed):
    install.clickhouse.command(
        "INSERT INTO footfall.hits (site, time, type, action, ip, untrusted_proxy)"
        " SELECT %s, now() - 60, 'pageview', 1, '10.0.0.0', true FROM numbers(500)",
        [site.id],
    )
    assert health(install, site)["proxy_address"] == "10.0.0.0"
    feed(site, *[{}] * 60)
    assert not health(install, site)["untrusted_proxy"]


def test_sparklines_end_on_each_sites_own_today(install, site, feed, at):
    other = install.save_site(Site(name="Other", hosts=("example.com",), timezone="Pacific/Pago_Pago"))
    feed(site, {"time": at("10:00")}, {"time": at("10:00", -20)})
    feed(other, {}, {})
    assert sparklines(install, [site, other]) == {site.id: [0] * 10 + [1, 0, 0, 0], other.id: [0] * 13 + [2]}
