from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.collect.address import Networks, Proxies, mask, parse_address, spell

PROXIES = Proxies("127.0.0.1, 10.0.0.0/8")


@pytest.mark.parametrize(
    ("peer", "header", "address"),
    [
        ("127.0.0.1", "", "127.0.0.1"),
        ("127.0.0.1", "203.0.113.7:51234", "203.0.113.7"),
        ("127.0.0.1", "2001:DB8::1", "2001:db8::1"),
        ("127.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
        ("::ffff:127.0.0.1", "::ffff:203.0.113.7", "203.0.113.7"),
        ("127.0.0.1", "<script>", "127.0.0.1"),
        ("127.0.0.1", "198.51.100.1, unknown, 10.0.0.2", "10.0.0.2"),
        ("127.0.0.1", "junk, 203.0.113.7", "203.0.113.7"),
        ("10.0.0.1", "198.51.100.1, 203.0.113.7, 10.0.0.2", "203.0.113.7"),
        ("192.0.2.1", "203.0.113.7", "192.0.2.1"),
    ],
)
def test_the_client_is_the_nearest_address_that_is_no_trusted_proxy(peer, header, address):
    assert spell(PROXIES.chain(peer, header)[0]) == address


def test_every_line_of_the_header_is_read():
    lines = [(b"x-forwarded-for", b"203.0.113.7"), (b"x-forwarded-for", b"10.0.0.2")]
    assert PROXIES.client({"client": ("127.0.0.1", 1), "headers": lines}) == "203.0.113.7"


@given(st.text())
def test_any_header_gives_an_address(header):
    assert len(PROXIES.chain("127.0.0.1", header)[0]) in (4, 16)


@given(st.ip_addresses().filter(lambda address: not getattr(address, "ipv4_mapped", None)))
def test_masking_keeps_the_24_or_the_48(address):
    network = ip_network((address, 24 if address.version == 4 else 48), strict=False)
    assert mask(parse_address(str(address))) == network.network_address.packed


@given(st.ip_addresses(), st.ip_addresses(), st.integers(0, 32))
def test_networks_agree_with_the_standard_library(address, base, bits):
    network = ip_network((base, bits), strict=False)
    assert (address.packed in Networks([str(network)])) == (address in network)
