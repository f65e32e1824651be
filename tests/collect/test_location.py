import pytest

from footfall.collect.location import Locator
from footfall.hit import Place
from tests.geo.mmdb import write_mmdb


@pytest.mark.parametrize(
    ("address", "place"),
    [
        ("1.0.1.1", Place("CN", "CN-FJ", "福州", "电信")),
        ("::ffff:1.0.1.1", Place("CN", "CN-FJ", "福州", "电信")),
        ("166.111.4.100", Place("CN", "CN-BJ", "北京", "教育网")),
        ("2001:250:401::1", Place("CN", "CN-TJ", "天津", "教育网")),
        ("240e:c60::1", Place("CN", "", "", "电信")),
        ("171.64.7.7", Place("US", "US-CA")),
        ("2607:f140::1", Place("US", "US-CA")),
        ("130.149.7.7", Place("DE", "DE-BE")),
    ],
)
def test_the_bundled_database_places_an_address(address, place):
    assert Locator().locate(address) == place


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
            Place("CN", "CN-HA", "郑州", "联通"),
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
    assert Locator(write_mmdb(tmp_path / "own.mmdb", {"5.5.5.0/24": found})).locate("5.5.5.5") == place


def test_an_ipv4_database_knows_no_ipv6_address(tmp_path):
    locator = Locator(write_mmdb(tmp_path / "own.mmdb", {"5.5.5.0/24": record("DE")}, ip_version=4))
    assert (locator.locate("5.5.5.5"), locator.locate("2a00::1")) == (Place("DE"), Place())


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
    path = write_mmdb(tmp_path / "own.mmdb", {"5.5.5.0/24": {"city": "Berlin"}}, kind)
    with pytest.raises(ValueError, match=f"'{kind}', not GeoIP2 City"):
        Locator(path)
