import json
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.collect.wire import MAX_HITS, Beacon, from_json, from_query
from footfall.hit import Refused

HIT = {"site": "s", "url": "https://example.com/"}


@pytest.mark.parametrize(
    ("title", "read"),
    [
        (rb"cut \ud83d", "cut \ufffd"),
        (rb"\udE00 tail", "\ufffd tail"),
        (rb"whole \ud83d\ude00", "whole 😀"),
        (rb"a backslash \\ud83d", r"a backslash \ud83d"),
        (b"cut \xf0\x9f\x98", "cut \ufffd"),
    ],
)
def test_a_title_cut_in_mid_emoji_is_mended(title, read):
    [beacon] = from_json(b'{"site": "s", "url": "u", "title": "%b"}' % title)
    assert beacon.title == read


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "malformed"),
        (b"null", "malformed"),
        (b'{"site": "s"}', "malformed"),
        (json.dumps(HIT | {"type": "nonsense"}).encode(), "malformed"),
        (json.dumps(HIT | {"props": {"a": {"b": 1}}}).encode(), "malformed"),
        (b"[" * 100_000, "malformed"),
        (b'{"site": "s", "url": "u", "extra": %b}' % (b"[" * 10**6 + b"]" * 10**6), "malformed"),
        (json.dumps([HIT] * (MAX_HITS + 1)).encode(), "too_large"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_refused_with_its_reason(body, reason):
    [refused] = from_json(body)
    assert refused.reason == reason


def test_a_bad_hit_in_an_array_costs_only_itself_and_names_its_site():
    good, bad = from_json(json.dumps([HIT, {"site": "t", "url": 7}]).encode())
    assert good == Beacon(**HIT)
    assert (bad.reason, bad.site) == ("malformed", "t")


@given(
    st.text(min_size=1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.dictionaries(st.text(), st.text()),
)
def test_the_pixel_and_the_post_say_the_same(title, value, props):
    fields = HIT | {"title": title, "value": value}
    query = urlencode(fields | {"props": json.dumps(props)}).encode()
    assert [from_query(query)] == from_json(json.dumps(fields | {"props": props}).encode())


@given(st.binary() | st.text().map(str.encode))
def test_any_bytes_are_a_hit_or_a_refusal(data):
    assert all(isinstance(each, Beacon | Refused) for each in [from_query(data), *from_json(data)])
