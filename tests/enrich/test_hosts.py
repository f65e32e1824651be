import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.enrich.hosts import HostSet, canonical_host
from footfall.enrich.page import parse_page


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        (" https://WWW.Example.com.:8080/x?y#z ", "www.example.com"),
        ("https://user:secret@example.com", "example.com"),
        ("*.Example.com", "*.example.com"),
        ("https://*.example.com/", "*.example.com"),
        ("localhost:3000", "localhost"),
        ("my_shop.example.com", "my_shop.example.com"),
        ("192.0.2.1:80", "192.0.2.1"),
        ("http://[2001:DB8:0::1]:8000/", "[2001:db8::1]"),
        ("::1", "[::1]"),
        ("例子。中国", "例子.中国"),
        ("XN--FSQU00A.xn--fiqs8s", "例子.中国"),
        ("ＥＸＡＭＰＬＥ.com", "example.com"),
        ("xn--3uc", "\u0ceb"),
        ("\u0ceb", "\u0ceb"),
        ("Straße.de", "straße.de"),
        ("xn--example-.com", "xn--example-.com"),
    ],
)
def test_what_an_owner_types_becomes_one_host(typed, host):
    assert canonical_host(typed) == host


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "*",
        "*.",
        "a b",
        "a..b",
        "/page",
        "https://",
        "a.*.com",
        "a.com:x",
        "<b>",
        "a\x00.com",
        "\ud83d.cn",
        "300.1.1.1",
        "*.192.0.2.1",
        "[nope]",
        "a" * 64 + ".com",
        "a." * 130 + "com",
        "a.com,b.com",
    ],
)
def test_what_is_no_host_gets_a_clear_error(typed):
    with pytest.raises(ValueError, match="is not a host name such as"):
        canonical_host(typed)


@pytest.mark.parametrize("pattern", ["例子.中国", "www.例子.中国", "xn--fsqu00a.xn--fiqs8s", "*.例子.中国"])
@pytest.mark.parametrize("host", ["例子.中国", "www.xn--fsqu00a.xn--fiqs8s", "XN--FSQU00A.XN--FIQS8S."])
def test_every_spelling_of_a_host_matches_its_site(pattern, host):
    assert parse_page(f"https://{host}/").host in HostSet([pattern])


def test_only_a_wildcard_matches_subdomains_and_nothing_matches_a_lookalike():
    hosts = ["example.com", "a.b.example.com", "notexample.com", "example.com.evil.net", "com", ""]
    assert [host for host in hosts if host in HostSet(["example.com"])] == hosts[:1]
    assert [host for host in hosts if host in HostSet(["*.example.com"])] == hosts[:2]


def test_a_bad_pattern_leaves_the_others_working():
    assert "example.com" in HostSet(["not a host", "example.com"])


def test_sets_of_the_same_hosts_are_one_cache_key():
    assert (
        len({HostSet(["a.com", "b.com"]), HostSet(["B.com", "a.com."]), HostSet(["*.a.com", "b.com"])}) == 2
    )


@given(st.lists(st.sampled_from([*"aZ1.-:/@[]*中ß。 ", "xn--", "fiqs8s", "www.", "::"])).map("".join))
def test_a_canonical_host_is_its_own_canonical_form(typed):
    try:
        host = canonical_host(typed)
    except ValueError:
        assert not HostSet([typed])
    else:
        assert canonical_host(host) == host
        assert host.removeprefix("*.") in HostSet([typed])
