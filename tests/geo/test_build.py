import json
import lzma
import sys

import pytest
from click.testing import CliRunner

from footfall.cli.geo import geo
from footfall.collect.location import Locator
from footfall.hit import Place
from tests.geo.mmdb import write_mmdb

OLDER_LAYOUT = """\
0.0.0.0|0.255.255.255|0|0|内网IP|内网IP
1.0.0.0|1.0.0.6|中国|河南省|郑州市|联通
1.0.0.7|1.0.0.99|中国|河南|郑州|中国联通
1.0.1.0|1.0.1.255|中国|0|0|0
2.0.0.0|2.0.0.255|法国|0|0|0

240e::|240e:f:ffff:ffff:ffff:ffff:ffff:ffff|中国|北京市|北京市|家庭宽带
240e:10::|240e:10:ffff:ffff:ffff:ffff:ffff:ffff|中国|北京市|北京市|家庭宽带
2408:8220::|2408:8221:ffff:ffff:ffff:ffff:ffff:ffff|中国|河南省|南阳市|专线用户
240e:20::|240e:20:ff:ffff:ffff:ffff:ffff:ffff|中国|广东省|广州市|家庭宽带
2409:8a20::|2409:8a20:ff:ffff:ffff:ffff:ffff:ffff|中国|广东省|广州市|移动网络
240a:4280::|240a:4280:ff:ffff:ffff:ffff:ffff:ffff|中国|北京市|北京市|移动网络
2408:8200::|2408:8207:ffff:ffff:ffff:ffff:ffff:ffff|中国|北京市|北京市|专线用户
1.0.4.0|1.0.4.255|中国|北京|北京市|联通
1.0.5.0|1.0.5.255|中国|浙江省|杭州市|电信
1.0.6.0|1.0.6.255|中国|浙江省|杭州市|0
1.0.7.0|1.0.7.255|中国|浙江省|杭州市|联通
2400:1::|2400:1::ffff|中国香港|香港特别行政区|九龙|数据中心
"""
NEWER_LAYOUT = """\
1.0.2.0|1.0.2.255|中国|香港特别行政区|0|0|CN
1.0.3.0|1.0.3.255|Australia|Queensland|0|0|AU
2400:2::|2400:2::ffff|中国|广东省|深圳市|Cloudflare|CN
"""
DBIP = {
    "1.0.0.0/16": ("CN", "Beijing"),
    "1.1.0.0/16": ("TW", "Taipei"),
    "2.0.0.0/24": ("DE", "Bavaria"),
    "2.0.1.0/24": ("DE", "State of Berlin"),
    "2.0.2.0/24": ("DE", "Atlantis"),
    "2.0.3.0/24": ("MX", "Mexico City"),
    "3.0.0.0/25": ("US", "California"),
    "3.0.0.128/26": ("US", "Texas"),
    "3.0.0.192/26": ("US", "California"),
    "3.0.1.0/25": ("US", "California"),
    "3.0.1.128/25": ("US", "Texas"),
    "3.0.2.0/24": ("US", "Texas"),
    "3.0.2.9/32": ("CA", "Ontario"),
    "5.0.0.0/16": ("DE", "Bavaria"),
    "2600::/32": ("US", "Texas"),
}
ROUTES = """\
1.0.0.0,1.0.0.99,4837,CHINA UNICOM China169 Backbone
1.0.7.0,1.0.7.255,4837,CHINA UNICOM China169 Backbone
2408:8200::,2408:8200:ffff::,4837,CHINA UNICOM China169 Backbone
1.0.4.0,1.0.4.255,4808,China Unicom Beijing Province Network
2408:8207::,2408:8207:ffff::,4808,China Unicom Beijing Province Network
1.0.5.0,1.0.5.127,37963,"Hangzhou Alibaba Advertising Co.,Ltd."
1.0.5.128,1.0.5.255,23724,"IDC, China Telecommunications Corporation"
1.0.6.0,1.0.6.255,63835,"No.293,Wanbao Avenue"
1.0.16.0,1.0.31.255,63835,"No.293,Wanbao Avenue"
5.0.0.0,5.0.15.255,3320,Deutsche Telekom AG
5.0.16.0,5.0.16.255,24940,Hetzner Online GmbH
5.0.17.0,5.0.17.255,64500,Tiny Telecom
5.0.18.0,5.0.18.199,24940,Hetzner Online GmbH
5.0.32.0,5.0.47.255,31399,Mercedes-Benz Group AG
6.0.0.0,6.0.0.255,24940,Hetzner Online GmbH
"""
CLDR = {
    "main/en": '<territory type="DE">Germany</territory><territory type="DE" alt="short">Ger.</territory>',
    "main/zh": '<territory type="DE">德国</territory>',
    "subdivisions/en": '<subdivision type="deby">Bavaria</subdivision>',
    "subdivisions/zh": '<subdivision type="deby">巴伐利亞</subdivision>',
}


def run(folder, rows=OLDER_LAYOUT, dbip=None, routes=ROUTES):
    """Write the sources into `folder`, and build into its `out`."""
    (folder / "older.txt").write_text(rows, encoding="utf-8")
    (folder / "newer.txt.xz").write_bytes(lzma.compress(NEWER_LAYOUT.encode()))
    (folder / "asn.csv").write_text(routes, encoding="utf-8")
    records = {network: {"country_code": code, "state1": name} for network, (code, name) in DBIP.items()}
    for name, elements in CLDR.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.xml").write_text(f"<ldml>{elements}</ldml>", encoding="utf-8")
    options = [
        f"--ip2region={folder / 'older.txt'}",
        f"--ip2region={folder / 'newer.txt.xz'}",
        f"--dbip={dbip or write_mmdb(folder / 'dbip.mmdb', records)}",
        *([f"--asn={folder / 'asn.csv'}"] if routes else []),
        f"--cldr={folder}",
        f"--output={folder / 'out'}",
    ]
    return CliRunner().invoke(geo, ["build", *options], catch_exceptions=False)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("geo")
    result = run(folder)
    assert result.exit_code == 0, result.output
    return folder / "out"


PLACES = {
    "ip2region covers DB-IP": ("1.0.0.0", Place("CN", "CN-HA", "郑州", "联通", "consumer")),
    "spellings are merged": ("1.0.0.99", Place("CN", "CN-HA", "郑州", "联通", "consumer")),
    "DB-IP's Chinese province is not believed": ("1.0.0.100", Place("CN")),
    "0 is unknown": ("1.0.1.1", Place("CN")),
    "a private range stays unknown": ("0.1.2.3", Place()),
    "Taiwan from DB-IP": ("1.1.0.1", Place("TW", "CN-TW")),
    "Hong Kong in the older layout": ("2400:1::1", Place("HK", "CN-HK", "九龙")),
    "Hong Kong in the newer layout": ("1.0.2.1", Place("HK", "CN-HK")),
    "an IPv6 carrier in the newer layout": (
        "2400:2::1",
        Place("CN", "CN-GD", "深圳", "Cloudflare", "data_center"),
    ),
    "a head office's wide block": ("240e:5::1", Place("CN", "", "", "电信", "consumer")),
    "a head office's /32": ("240e:10::1", Place("CN", "", "", "电信", "consumer")),
    "Broadnet's head office": ("240a:4280::1", Place("CN", "", "", "广电", "consumer")),
    "China Mobile's Guangzhou": ("2409:8a20::1", Place("CN", "", "", "移动", "consumer")),
    "another carrier's Guangzhou": ("240e:20::1", Place("CN", "CN-GD", "广州", "电信", "consumer")),
    "Beijing in IPv4": ("1.0.4.1", Place("CN", "CN-BJ", "北京", "联通", "consumer")),
    "routed by one province's branch": ("2408:8207::1", Place("CN", "CN-BJ", "北京", "联通", "consumer")),
    "routed by a backbone": ("2408:8200::1", Place("CN", "", "", "联通", "consumer")),
    "a province's wide block": ("2408:8221::1", Place("CN", "CN-HA", "", "联通", "consumer")),
    "a cloud behind a carrier": ("1.0.5.1", Place("CN", "CN-ZJ", "杭州", "阿里云", "data_center")),
    "a carrier's data centre": ("1.0.5.200", Place("CN", "CN-ZJ", "杭州", "电信", "data_center")),
    "a street is no carrier": ("1.0.6.1", Place("CN", "CN-ZJ", "杭州")),
    "a carrier abroad": ("5.0.0.1", Place("DE", "DE-BY", "", "Deutsche Telekom", "consumer")),
    "a small data centre": ("5.0.16.1", Place("DE", "DE-BY", "", "Hetzner", "data_center")),
    "another small network": ("5.0.17.1", Place("DE", "DE-BY")),
    "a block takes its main network": ("5.0.18.250", Place("DE", "DE-BY", "", "Hetzner", "data_center")),
    "a network of no known type": ("5.0.32.1", Place("DE", "DE-BY", "", "Mercedes-Benz Group")),
    "a network with no country": ("6.0.0.1", Place()),
    "ip2region is ignored abroad": ("2.0.0.1", Place("DE", "DE-BY")),
    "a region with its rank": ("2.0.1.1", Place("DE", "DE-BE")),
    "a region with no code": ("2.0.2.1", Place("DE", "Atlantis")),
    "a region with an alias": ("2.0.3.1", Place("MX", "MX-CMX")),
    "a block takes its main region": ("3.0.0.130", Place("US", "US-CA")),
    "a block with no main region": ("3.0.1.1", Place("US")),
    "a block is not merged across countries": ("3.0.2.9", Place("CA", "CA-ON")),
    "IPv6 abroad": ("2600::1", Place("US", "US-TX")),
    "IPv4 written as IPv6": ("::ffff:2.0.0.1", Place("DE", "DE-BY")),
    "6to4": ("2002:200:1::1", Place("DE", "DE-BY")),
    "a gap": ("4.0.0.1", Place()),
}


@pytest.mark.parametrize(("address", "place"), PLACES.values(), ids=PLACES)
def test_a_built_database_places_an_address(built, address, place, monkeypatch):
    monkeypatch.setattr("footfall.collect.location.DATABASE", built / "places.mmdb")
    assert Locator().locate(address) == place


def test_the_build_names_what_it_stores(built):
    names = json.loads((built / "names.json").read_bytes())
    assert names["country"]["en"]["DE"] == "Germany"
    assert names["province"]["zh"]["DE-BY"] == "巴伐利亚"
    assert names["province"]["zh"]["US-TX"] == "Texas"
    assert names["city"]["en"]["深圳"] == "Shenzhen"


def test_a_rebuild_leaves_a_running_collector_its_old_database(tmp_path):
    run(tmp_path, routes="")
    path = str(tmp_path / "out/places.mmdb")
    running = Locator(path)
    run(tmp_path, "1.0.0.0|1.0.0.255|中国|湖南省|0|0")
    assert running.locate("1.0.0.1").province == "CN-HA"
    assert Locator(path).locate("1.0.0.1").province == "CN-HN"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.0.0.0,1.0.0.9,CN", "expected first|last|country"),
        ("1.0.0|1.0.0.9|中国|0|0|0", "'1.0.0' does not appear to be"),
        ("1.0.0.9|1.0.0.0|中国|0|0|0", "1.0.0.9 to 1.0.0.0 is not a range"),
        ("1.0.0.0|2400::|中国|0|0|0", "1.0.0.0 to 2400:: is not a range"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, row, message):
    result = run(tmp_path, f"\n{row}")
    assert result.exit_code == 1
    assert f"older.txt, line 2: {message}" in result.output
    assert not (tmp_path / "out/places.mmdb").exists()


def test_a_bad_route_is_named(tmp_path):
    assert "asn.csv, line 1: expected first,last,number" in run(tmp_path, routes="1.0.0.0,1.0.0.9,CN").output


def test_a_database_in_another_layout_is_not_taken_for_db_ip(tmp_path):
    other = write_mmdb(tmp_path / "other.mmdb", {"5.0.0.0/8": {"country": {"iso_code": "DE"}}})
    assert "other.mmdb is not a file of @ip-location-db" in run(tmp_path, dbip=other).output


def test_without_the_build_libraries_the_command_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "footfall.geo.build", raising=False)
    monkeypatch.setitem(sys.modules, "mmdb_writer", None)
    assert "needs mmdb_writer. Install Footfall with its `geo` extra" in run(tmp_path).output
