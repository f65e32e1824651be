import msgspec
import pytest

from footfall.collect.address import parse_address
from footfall.collect.gate import Gate
from footfall.collect.location import Locator
from footfall.collect.throttle import Throttle
from footfall.collect.wire import Beacon, Sender
from footfall.hit import Refused
from footfall.sites import Site

NOW = 1_800_000_000
LOCATOR = Locator()


def admit(rules=None, ip="203.0.113.7", gpc=False, **fields):
    site = Site(**{"name": "x", "hosts": ("example.com",), "key": "k"} | (rules or {}))
    beacon = Beacon(**{"site": site.id, "url": "https://example.com/"} | fields)
    return Gate(site, LOCATOR, lambda _: b"key").admit(
        beacon, Sender(parse_address(ip), "Mozilla/5.0", False, gpc), NOW
    )


@pytest.mark.parametrize(
    ("rules", "fields", "reason"),
    [
        ({}, {"url": "https://notexample.com/"}, "wrong_host"),
        ({}, {"url": "https://blog.example.com/"}, "wrong_host"),
        ({}, {"url": "file:///C:/Users/x/page.html"}, "malformed"),
        ({}, {"value": float("inf")}, "malformed"),
        ({"exclude_paths": ("/admin/*",)}, {"url": "https://example.com/admin/a"}, "excluded_path"),
        ({"exclude_paths": ("/?p=1",)}, {"url": "https://example.com/?p=1"}, "excluded_path"),
        ({"include_paths": ("/博客/*",)}, {"url": "https://example.com/shop"}, "excluded_path"),
        ({"exclude_addresses": ("203.0.113.0/24",)}, {}, "excluded_address"),
        (
            {"block_referrers": ("*.spam.example",)},
            {"referrer": "http://a.spam.example/"},
            "blocked_referrer",
        ),
        ({"honor_gpc": True}, {"gpc": True}, "privacy_control"),
    ],
)
def test_a_hit_against_the_sites_rules_is_refused(rules, fields, reason):
    with pytest.raises(Refused) as refused:
        admit(rules, **fields)
    assert refused.value.reason == reason


@pytest.mark.parametrize(
    ("rules", "fields", "path"),
    [
        ({}, {"url": "https://WWW.Example.COM./a", "gpc": True}, "/a"),
        ({"hosts": ("*.example.com",)}, {"url": "https://blog.example.com/a"}, "/a"),
        ({"hosts": ("例子.中国",)}, {"url": "https://www.xn--fsqu00a.xn--fiqs8s/a"}, "/a"),
        ({"include_paths": ("/博客/*",)}, {"url": "https://example.com/%E5%8D%9A%E5%AE%A2/1"}, "/博客/1"),
        ({"exclude_paths": ("/?p=1",)}, {"url": "https://example.com/xp=1"}, "/xp=1"),
        ({"include_paths": ("/blog/*",)}, {"type": "call"}, "/"),
        ({"keep_parameters": ("sku",)}, {"url": "https://example.com/?sku=7&ref=x"}, "/?sku=7"),
        ({}, {"referrer": "http://[" + "x" * 1500}, "/"),
    ],
)
def test_a_hit_within_the_rules_passes(rules, fields, path):
    assert admit(rules, **fields).path == path


def test_neither_secrets_in_urls_nor_the_whole_address_reach_the_buffer():
    query = "/reset?token=abc123&email=a@example.com"
    buffered = msgspec.msgpack.encode(
        admit(url=f"https://example.com{query}", referrer=f"https://a.test{query}")
    )
    assert b"/reset" in buffered
    assert not [secret for secret in (b"abc123", b"a@example.com", b"203.0.113.7") if secret in buffered]


def test_addresses_are_masked_but_counted_whole():
    one, other = admit(ip="203.0.113.7"), admit(ip="203.0.113.8")
    assert one.ip == other.ip == "203.0.113.0"
    assert one.ip_hash != other.ip_hash
    assert admit({"whole_addresses": True}).ip == "203.0.113.7"


def test_a_cookieless_site_ignores_the_id():
    assert (
        admit({"cookieless": True}, visitor="a").visitor == admit({"cookieless": True}, visitor="b").visitor
    )
    assert admit(visitor="a").visitor != admit(visitor="b").visitor


def test_long_text_is_cut_and_nul_is_replaced():
    hit = admit(title="a\0" + "长" * 1000, props={"ok": True, "n": 0, "none": None}, language="zh-hans-cn")
    assert (len(hit.title), "\0" in hit.title) == (300, False)
    assert (hit.props, hit.language) == ({"ok": "true", "n": "0"}, "zh-CN")


def test_a_hit_sent_again_is_dated_by_the_servers_clock():
    assert [admit(age=age).time for age in (0, 90, 10**9)] == [NOW, NOW - 90, NOW - 86400]


def test_a_private_address_has_no_place_and_points_to_a_proxy():
    hit = admit(ip="172.17.0.1")
    assert (hit.place.country, hit.untrusted_proxy, admit().untrusted_proxy) == ("", True, False)


def test_the_rate_limit_stops_a_flood_but_not_the_people_behind_its_address():
    throttle, public = Throttle(1000), parse_address("203.0.113.7")
    flood = [throttle.allows(public, "script", 1, NOW) for _ in range(2000)]
    assert (all(flood[:1000]), any(flood[1200:])) == (True, False)
    assert (
        sum(throttle.allows(public, f"person {n}", 1, NOW) for n in range(2000)) >= 1995
    )  # slots are shared
    assert throttle.allows(parse_address("172.17.0.1"), "proxy", 10**6, NOW)
    assert throttle.allows(public, "script", 1, NOW + 60)
