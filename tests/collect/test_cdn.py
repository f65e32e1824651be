"""Whose address a hit gets behind a CDN."""

import asyncio
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from footfall.buffer import cdn
from footfall.collect.address import Proxies, spell
from footfall.collect.cdn import CLIENT_HEADERS, AddressFinder, named_clients
from footfall.collect.collector import Collector
from footfall.settings import CdnSettings
from tests.serving import free_port

VISITOR, OUTER, NODE, FORGED, LISTED = "123.52.10.9", "47.246.0.1", "162.158.0.1", "8.8.8.8", "192.0.2.1"
CF, ALI = "cf-connecting-ip", "ali-cdn-real-ip"


def find(forwarded, headers=(), peer="127.0.0.1", **settings):
    finder = AddressFinder(Proxies(f"127.0.0.1,{LISTED}"), CdnSettings(**settings))
    named = named_clients({name.encode(): value.encode() for name, value in dict(headers).items()})
    nearest, visitor, hidden = finder.find(peer, ", ".join(forwarded), named)
    return spell(nearest), spell(visitor), hidden


@pytest.mark.parametrize(
    ("name", "value", "visitor"),
    [
        ("CF-Connecting-IP", VISITOR, VISITOR),
        ("CF-Connecting-IP", "240E:3B3::1", "240e:3b3::1"),
        ("Ali-Cdn-Real-Ip", VISITOR, VISITOR),
        ("Ali-Real-Client-IP", VISITOR, VISITOR),
        ("EO-Connecting-IP", VISITOR, VISITOR),
        ("Cdn-Src-Ip", VISITOR, VISITOR),
        ("True-Client-IP", VISITOR, VISITOR),
        ("Fastly-Client-IP", VISITOR, VISITOR),
        ("X-Azure-ClientIP", VISITOR, VISITOR),
        ("CloudFront-Viewer-Address", f"{VISITOR}:4431", VISITOR),
        ("CloudFront-Viewer-Address", "240e:3b3::1:4431", "240e:3b3::1"),
    ],
)
def test_a_cdns_header_names_the_visitor_whether_or_not_the_proxy_kept_the_hops(name, value, visitor):
    for forwarded in ([visitor, NODE], [NODE]):
        assert find(forwarded, {name.lower(): value}) == (NODE, visitor, False)


@pytest.mark.parametrize(
    "value", ["", "unknown", "<b>", "10.0.0.1", "::1", "224.0.0.1", f"{FORGED}, {FORGED}", LISTED]
)
def test_a_header_that_names_no_visitor_is_passed_over(value):
    assert find([NODE], {ALI: value}) == (NODE, NODE, False)
    assert find([NODE], {ALI: value, CF: VISITOR}) == (NODE, VISITOR, False)


def test_cloudflares_pseudo_ipv4_gives_way_to_the_real_address():
    headers = {CF: "240.16.0.1", "cf-connecting-ipv6": "240e:3b3::1"}
    assert find(["240.16.0.1", NODE], headers) == (NODE, "240e:3b3::1", False)


@pytest.mark.parametrize(("outer", "inner"), [(CF, ALI), (ALI, CF)])
def test_of_two_cdns_in_a_row_the_one_nearer_the_visitor_is_believed(outer, inner):
    assert find([VISITOR, OUTER, NODE], {outer: VISITOR, inner: OUTER}) == (NODE, VISITOR, False)


def test_a_header_that_the_hops_bear_out_wins():
    assert find([VISITOR, NODE], {ALI: FORGED, CF: VISITOR})[1] == VISITOR
    assert find([FORGED, VISITOR, NODE], {CF: VISITOR})[1] == VISITOR


def test_headers_count_only_behind_a_trusted_proxy_and_while_they_are_turned_on():
    assert find([], {CF: VISITOR}, peer=NODE) == (NODE, NODE, False)
    assert find([VISITOR, NODE], {CF: VISITOR}, client_headers=False) == (NODE, NODE, True)


@pytest.mark.parametrize(
    ("forwarded", "hops", "visitor", "hidden"),
    [
        ([VISITOR, NODE], 0, NODE, True),
        ([VISITOR, NODE], 1, VISITOR, False),
        ([VISITOR, NODE, LISTED], 1, VISITOR, False),
        ([VISITOR, "10.0.0.1", NODE], 1, VISITOR, False),
        ([FORGED, VISITOR, NODE], 1, VISITOR, True),
        ([VISITOR, OUTER, NODE], 1, OUTER, True),
        ([VISITOR, OUTER, NODE], 2, VISITOR, False),
        ([VISITOR, "unknown", NODE], 1, NODE, False),
        ([NODE], 1, NODE, False),
        (["192.168.1.5", NODE], 0, NODE, False),  # an office's proxy
        (["192.168.1.5", NODE], 1, NODE, False),
    ],
)
def test_hops_move_the_visitor_but_never_the_address_for_limits(forwarded, hops, visitor, hidden):
    assert find(forwarded, hops=hops) == (NODE, visitor, hidden)


def test_a_hop_may_be_the_peer_itself_or_lie_beyond_a_cdn_with_a_header():
    assert [find([VISITOR], peer=NODE, hops=hops) for hops in (0, 1)] == [
        (NODE, NODE, True),
        (NODE, VISITOR, False),
    ]
    assert [find([VISITOR, OUTER, NODE], {CF: OUTER}, hops=hops) for hops in (0, 1)] == [
        (NODE, OUTER, True),
        (NODE, VISITOR, False),
    ]


@pytest.mark.parametrize("forwarded", [[VISITOR, VISITOR], [VISITOR, OUTER, VISITOR]])
def test_a_proxy_that_found_the_visitor_itself_is_no_hidden_hop(forwarded):
    assert find(forwarded) == find(forwarded, hops=1) == (VISITOR, VISITOR, False)


@given(st.dictionaries(st.sampled_from(CLIENT_HEADERS), st.binary()))
def test_any_bytes_in_a_header_give_addresses_or_none(headers):
    assert {len(address) for address in named_clients(headers)} <= {4, 16}


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_collector_needs_only_redis_for_the_settings_and_keeps_them_if_it_is_emptied(
    install, anyio_backend
):
    collector = Collector(replace(install.settings, clickhouse_url=f"http://127.0.0.1:{free_port()}"))
    now = int(time.time())
    install.save_cdn(False, 2)
    try:
        async with collector.running():
            finders = await asyncio.gather(*(collector.finder(now) for _ in range(3)))
            install.redis.delete(cdn.KEY)
            finders.append(await collector.finder(now + 60))
            assert {(each.settings.client_headers, each.settings.hops) for each in finders} == {(False, 2)}
    finally:
        install.save_cdn(True, 0)
