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
    quiet |= {"proxy_is_cdn": False, "ipv6_without_province": None}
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


def add_visitors(install, site, count, ip, *, hidden=False, country="CN", province="", visits=1):
    """Their visits begin a minute from now, after any change that a test made to the CDN settings."""
    install.clickhouse.command(
        "INSERT INTO footfall.hits"
        " (site, time, type, action, visitor, ip, untrusted_proxy, country, province)"
        " SELECT %s, now() + 60, 'pageview', 1, cityHash64(%s, intDiv(number, %s)), %s, %s, %s, %s"
        " FROM numbers(%s)",
        [site.id, ip, visits, ip, hidden, country, province, count * visits],
    )


@pytest.mark.parametrize(
    ("hidden", "visits", "others", "node"),
    [(5, 1, 4, "162.158.0.0"), (4, 1, 0, None), (2, 200, 3, None), (20, 1, 20, None)],
)
def test_health_names_a_cdn_only_if_it_hides_most_visitors_and_more_than_a_few(
    install, site, hidden, visits, others, node
):
    add_visitors(install, site, hidden, "162.158.0.0", hidden=True, visits=visits)
    add_visitors(install, site, others, "202.102.224.0")
    found = health(install, site)
    assert found["proxy_address"] == node
    assert found["proxy_is_cdn"] == found["untrusted_proxy"] == bool(node)


@pytest.mark.parametrize(("unplaced", "others", "share"), [(5, 5, 0.2), (4, 0, None), (5, 50, None)])
def test_health_tells_when_ipv6_leaves_many_without_a_province(install, site, unplaced, others, share):
    add_visitors(install, site, unplaced, "240e:3b3::")
    add_visitors(install, site, others, "202.102.224.0")
    add_visitors(install, site, 5, "2001:4860::", country="US")
    add_visitors(install, site, 10, "240e:1::", province="CN-GD")
    assert health(install, site)["ipv6_without_province"] == share


def test_sparklines_end_on_each_sites_own_today(install, site, feed, at):
    other = install.save_site(Site(name="Other", hosts=("example.com",), timezone="Pacific/Pago_Pago"))
    feed(site, {"time": at("10:00")}, {"time": at("10:00", -20)})
    feed(other, {}, {})
    assert sparklines(install, [site, other]) == {site.id: [0] * 10 + [1, 0, 0, 0], other.id: [0] * 13 + [2]}
