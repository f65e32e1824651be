import pytest

from footfall.collect.location import Locator
from footfall.hit import Place
from tests.geo.mmdb import write_mmdb


@pytest.mark.parametrize(
    ("address", "place"),
    [
        ("1.0.1.1", Place("CN", "CN-FJ", "福州", "电信", "consumer")),
        ("::ffff:1.0.1.1", Place("CN", "CN-FJ", "福州", "电信", "consumer")),
        ("166.111.4.100", Place("CN", "CN-BJ", "北京", "教育网", "consumer")),
        ("2001:250:401::1", Place("CN", "CN-TJ", "天津", "教育网", "consumer")),
        ("240e:c60::1", Place("CN", "", "", "电信", "consumer")),
        ("171.64.7.7", Place("US", "US-CA", "", "Stanford University", "consumer")),
        ("2607:f140::1", Place("US", "US-CA", "", "University of California at Berkeley", "consumer")),
    ],
)
def test_the_bundled_database_places_an_address(address, place):
    assert Locator().locate(address) == place


@pytest.mark.parametrize(
    ("address", "carrier", "provinces"),
    [
        ("240e:3b3:1234::1", "电信", {"CN-GD", ""}),
        ("2408:8456:3200::1", "联通", {"CN-GD", ""}),
        ("2408:8440:1b00::1", "联通", {"CN-ZJ", ""}),
        ("240a:4288:5b00::1", "广电", {"CN-HE", ""}),
        ("2408:8207:1800::1", "联通", {"CN-BJ"}),
        ("2409:8a00:1800::1", "移动", {"CN-BJ"}),
        ("240e:3b3:2c00::1", "电信", {"CN-GD"}),
    ],
)
def test_a_subscribers_ipv6_province_is_right_or_unknown(address, carrier, provinces):
    place = Locator().locate(address)
    assert (place.country, place.isp) == ("CN", carrier)
    assert place.province in provinces
    assert place.province or not place.city


@pytest.mark.parametrize(
    ("address", "name", "network"),
    [
        ("47.98.1.1", "阿里云", "data_center"),
        ("2408:4000:1000::1", "阿里云", "data_center"),
        ("129.211.1.1", "腾讯", "data_center"),
        ("124.70.1.1", "华为云", "data_center"),
        ("54.160.1.1", "亚马逊", "data_center"),
        ("2600:1f18::1", "亚马逊", "data_center"),
        ("34.70.1.1", "谷歌", "data_center"),
        ("20.42.1.1", "微软", "data_center"),
        ("159.89.1.1", "DigitalOcean", "data_center"),
        ("95.216.1.1", "Hetzner", "data_center"),
        ("51.38.1.1", "OVH", "data_center"),
        ("73.15.1.1", "Comcast", "consumer"),
        ("2003:e0::1", "Deutsche Telekom", "consumer"),
        ("126.1.1.1", "软银", "consumer"),
        ("1.160.1.1", "中华电信", "consumer"),
    ],
)
def test_a_network_has_a_name_and_a_type(address, name, network):
    place = Locator().locate(address)
    assert (place.isp, place.network) == (name, network)


@pytest.mark.parametrize(
    ("address", "country"), [("147.8.2.2", "HK"), ("161.64.3.3", "MO"), ("140.112.8.8", "TW")]
)
def test_hong_kong_macao_and_taiwan_keep_their_country_code_and_are_divisions(address, country):
    place = Locator().locate(address)
    assert (place.country, place.province) == (country, f"CN-{country}")


@pytest.mark.parametrize(
    "address",
    [
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "127.0.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fe80::1",
        "fd00::1",
    ],
)
def test_a_private_address_has_no_place(address):
    assert Locator().locate(address) == Place()


def record(country, subdivision=None, city=None, **rest):
    found = {"country": {"iso_code": country}, "subdivisions": subdivision and [subdivision]}
    return {key: value for key, value in (found | {"city": city and {"names": city}} | rest).items() if value}


@pytest.mark.parametrize(
    ("found", "place"),
    [
        (
            record("CN", {"iso_code": "22"}, {"en": "Changchun", "zh-CN": "长春"}),
            Place("CN", "CN-JL", "长春"),
        ),
        (
            record("CN", {"iso_code": "HA"}, {"zh-CN": "郑州市"}, traits={"isp": "China Unicom Henan"}),
            Place("CN", "CN-HA", "郑州", "联通", "consumer"),
        ),
        (record("CN", {"names": {"en": "Shaanxi"}}, {"en": "Huxian"}), Place("CN", "CN-SN", "Huxian")),
        (record("CN", {"iso_code": "99"}), Place("CN")),
        (record("TW", {"iso_code": "TPE"}, {"zh-CN": "台北市"}), Place("TW", "CN-TW", "台北")),
        (
            record("GB", {"iso_code": "ENG"}, {"en": "London", "zh-CN": "伦敦"}, traits={"isp": "BT"}),
            Place("GB", "GB-ENG", "London", "BT"),
        ),
        (record("JP", {"iso_code": "22"}), Place("JP", "JP-22")),
        (record("XK", {"names": {"en": "Pristina"}}), Place("XK", "Pristina")),
        ({"registered_country": {"iso_code": "US"}}, Place()),
    ],
)
def test_an_operators_database_gives_the_same_kind_of_place(tmp_path, found, place):
    assert Locator(write_mmdb(tmp_path / "own.mmdb", {"192.0.2.0/24": found})).locate("192.0.2.5") == place


@pytest.mark.parametrize(
    ("traits", "name", "network"),
    [
        (None, "Hetzner", "data_center"),
        ({"isp": "Hetzner Online"}, "Hetzner Online", "data_center"),
        ({"isp": "Elisa", "user_type": "cellular"}, "Elisa", "consumer"),
    ],
)
def test_the_bundled_network_fills_in_for_an_operators_database(tmp_path, traits, name, network):
    path = write_mmdb(tmp_path / "own.mmdb", {"95.216.0.0/16": record("SE", traits=traits)})
    assert Locator(path).locate("95.216.1.1") == Place("SE", "", "", name, network)


def test_an_ipv4_database_knows_no_ipv6_address(tmp_path):
    locator = Locator(write_mmdb(tmp_path / "own.mmdb", {"192.0.2.0/24": record("DE")}, ip_version=4))
    assert (locator.locate("192.0.2.5"), locator.locate("2a00::1")) == (Place("DE"), Place())


def test_a_missing_database_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"Cannot read the location database .*gone\.mmdb"):
        Locator(str(tmp_path / "gone.mmdb"))


@pytest.mark.parametrize("content", [b"", b"<html>Sign in to download</html>"])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "own.mmdb").write_bytes(content)
    with pytest.raises(ValueError, match=r"own\.mmdb is not an \.mmdb file"):
        Locator(str(tmp_path / "own.mmdb"))


@pytest.mark.parametrize("kind", ["GeoLite2-ASN", "city ipv4"])
def test_a_database_in_another_layout_is_refused(tmp_path, kind):
    path = write_mmdb(tmp_path / "own.mmdb", {"192.0.2.0/24": {"city": "Berlin"}}, kind)
    with pytest.raises(ValueError, match=f"'{kind}', not GeoIP2 City"):
        Locator(path)
