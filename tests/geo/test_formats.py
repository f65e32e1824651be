from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.geo.xdb import Xdb
from footfall.geo.zx import Zx
from footfall.hit import Place
from tests.geo.files import xdb, zx

HENAN = Place("CN", "CN-HA", "郑州", "联通", "consumer")
PROVINCES = {"河南省": "CN-HA", "湖南省": "CN-HN", "内蒙古区": "CN-NM", "": ""}
provinces = st.sampled_from(list(PROVINCES))


@pytest.mark.parametrize("structure", [2, 3])
@pytest.mark.parametrize(
    ("region", "place"),
    [
        ("中国|0|河南省|郑州市|联通", HENAN),
        ("中国|华中|河南省|郑州市|联通", HENAN),
        ("中国|河南省|郑州市|联通", HENAN),
        ("中国|河南省|郑州市|中国联通|CN", HENAN),
        ("中国|0|0|联通|CN", Place("CN", "", "", "联通", "consumer")),
        ("中国|0|香港|0|0", Place("HK", "CN-HK")),
        ("中国|上海|浦东新区|0", Place("CN", "CN-SH", "上海")),
        ("英国|0|0|0|BT", Place()),
        ("Reserved|Reserved|Reserved|0|0", Place()),
        ("", Place()),
    ],
)
def test_each_layout_of_an_xdb_is_read(structure, region, place):
    reader = Xdb(xdb([("1.2.3.0", "1.2.3.255", region)], structure))
    assert reader.locate(int(IPv4Address("1.2.3.4"))) == place


@pytest.mark.parametrize(
    ("where", "line", "place"),
    [
        ("中国\t河南省\t郑州市\t中原区", "中国联通公众宽带", HENAN),
        ("中国\t云南省\t怒江州", "中国电信IDC", Place("CN", "CN-YN", "怒江", "电信", "data_center")),
        ("中国\t北京市\t海淀区", "教育网(CERNET)", Place("CN", "CN-BJ", "北京", "教育网", "consumer")),
        ("中国 台湾省", "教育网(TANET)", Place("TW", "CN-TW")),
        ("中国", "", Place("CN")),
        ("日本\t东京都", "中国电信", Place()),
    ],
)
def test_the_texts_of_zx_are_read(where, line, place):
    assert Zx(zx([("2408::", where, line)])).locate(int(IPv6Address("2408::1"))) == place


@given(data=st.data(), bits=st.sampled_from([32, 128]))
def test_an_xdb_gives_each_range_its_place_and_a_gap_none(data, bits):
    address = IPv4Address if bits == 32 else IPv6Address
    edges = sorted(data.draw(st.sets(st.integers(0, 2**bits - 1), min_size=2, max_size=12)))
    rows = [(first, last, data.draw(provinces)) for first, last in zip(edges[::2], edges[1::2], strict=False)]
    reader = Xdb(xdb([(address(first), address(last), f"中国|{name}|0|0") for first, last, name in rows]))
    for asked in {edge + step for edge in edges for step in (-1, 0, 1)}:
        holding = [Place("CN", PROVINCES[name]) for first, last, name in rows if first <= asked <= last]
        found = reader.locate(asked)
        assert [Place(found.country, found.province)] == (holding or [Place()])


@given(st.dictionaries(st.integers(1, 2**64 - 1), st.tuples(provinces, st.sampled_from(["", "a", "b"]))))
def test_a_range_of_zx_lasts_until_the_next_whatever_its_pointers(ranges):
    rows = sorted((start << 64, name, line) for start, (name, line) in ranges.items())
    reader = Zx(zx([(IPv6Address(start), f"中国\t{name}", line) for start, name, line in rows]))
    before = Place()
    for start, name, _ in rows:
        assert (reader.locate(start - 1), reader.locate(start)) == (before, Place("CN", PROVINCES[name]))
        before = reader.locate(start)


SAMPLES = [
    (Xdb, xdb([("1.0.0.0", "1.0.0.9", "中国|河南省|0|0"), ("1.0.0.10", "2.0.0.0", "中国|湖南省|0|0")])),
    (Xdb, xdb([("2408::", "2409::", "中国|河南省|0|0")])),
    (Zx, zx([("2408::", "中国\t河南省", "a"), ("2409::", "中国\t河南省", "a"), ("240e::", "中国", "a")])),
]
samples = st.sampled_from(range(len(SAMPLES)))


@given(samples, st.data())
def test_a_file_that_is_cut_anywhere_is_refused(sample, data):
    reader, content = SAMPLES[sample]
    kept = data.draw(st.integers(0, len(content) - 1) | st.integers(len(content) - 60, len(content) - 1))
    with pytest.raises(ValueError, match="cut short"):
        reader(content[:kept])


@given(samples, st.dictionaries(st.integers(-70, 23), st.integers(0, 255), max_size=4))
def test_damage_raises_nothing_but_value_error(sample, changes):
    reader, content = SAMPLES[sample][0], bytearray(SAMPLES[sample][1])
    for position, byte in changes.items():
        content[position] = byte
    with suppress(ValueError):
        reader(content).locate(2**128 - 1)
    with suppress(ValueError):
        list(reader(content).places())


def test_pointers_in_a_loop_are_refused():
    content = bytearray(zx([("2408::", "中国", "")]))
    content[40:44] = b"\1" + (40).to_bytes(3, "little")
    with pytest.raises(ValueError, match="point at each other"):
        list(Zx(content).places())
