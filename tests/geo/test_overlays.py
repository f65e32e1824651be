import itertools

import httpx
import pytest
from click.testing import CliRunner

from footfall.cli import main
from footfall.collect.location import Locator, open_locator
from footfall.hit import Place
from footfall.settings import Settings
from tests.geo.files import xdb, zx
from tests.serving import CHROME, eventually

SUBSCRIBER = "240e:3b3:1234::1"
ZX = zx([("240e:3b3::", "中国\t广东省\t佛山市", "中国电信公众宽带"), ("240e:3b4::", "亚太地区", "")])
SOMEWHERE = ("9.0.0.0", "9.0.0.255", "中国|湖南省|0|0")


@pytest.fixture
def geo(tmp_path, monkeypatch):
    """Runs `footfall geo` on a new data folder."""
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("FOOTFALL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("footfall.geo.overlays.FRESH_SECONDS", 0)
    return lambda *arguments: CliRunner().invoke(main, ["geo", *arguments], catch_exceptions=False)


@pytest.fixture
def add(geo, tmp_path):
    def add(content):
        (tmp_path / "download").write_bytes(content)
        result = geo("add", str(tmp_path / "download"))
        (tmp_path / "download").unlink()
        return result

    return add


@pytest.fixture
def locate(geo):
    """Opened before any file is added, as a running server's is."""
    return open_locator(Settings.from_environment()).locate


def test_a_running_locator_follows_a_file_being_added_replaced_and_removed(geo, add, locate):
    bundled = locate(SUBSCRIBER)
    assert "non-commercial" in add(ZX).output
    assert locate(SUBSCRIBER) == Place("CN", "CN-GD", "佛山", "电信", "consumer")
    assert geo("list").output.startswith("ipv6wry.db ")
    add(zx([("240e:3b3::", "中国\t广东省\t东莞市", "")]))
    assert locate(SUBSCRIBER) == Place("CN", "CN-GD", "东莞", "电信", "consumer")
    assert geo("remove", "ipv6wry.db").exit_code == 0
    assert locate(SUBSCRIBER) == bundled
    assert geo("list").output.startswith("No file")


@pytest.mark.parametrize(
    ("address", "region", "place"),
    [
        ("1.0.1.1", "中国|湖南省|长沙市|移动", Place("CN", "CN-HN", "长沙", "移动", "consumer")),
        ("::ffff:1.0.1.1", "中国|湖南省|长沙市|移动", Place("CN", "CN-HN", "长沙", "移动", "consumer")),
        ("1.0.1.1", "中国|湖南省|0|0", Place("CN", "CN-HN", "", "电信", "consumer")),
        ("1.0.1.1", "中国|福建省|厦门市|0", Place("CN", "CN-FJ", "厦门", "电信", "consumer")),
        ("1.0.1.1", "中国|0|0|移动", Place("CN", "CN-FJ", "福州", "移动", "consumer")),
        ("47.98.1.1", "中国|江苏省|南京市|电信", Place("CN", "CN-JS", "南京", "阿里云", "data_center")),
    ],
)
def test_an_added_file_covers_the_bundled_data(add, locate, address, region, place):
    ipv4 = address.removeprefix("::ffff:")
    assert (
        "Apache-2.0"
        in add(xdb(sorted([(ipv4, ipv4, region), ("99.0.0.0", "99.0.0.0", SOMEWHERE[2])]))).output
    )
    assert locate(address) == place


@pytest.mark.parametrize(
    ("address", "region"),
    [
        ("1.0.1.1", "中国|福建省|0|0"),
        ("1.0.1.1", "中国|0|0|0"),
        ("1.0.1.1", "0|0|0|0"),
        ("147.8.2.2", "中国|0|0|电信"),
        ("171.64.7.7", "美国|0|0|0"),
    ],
)
def test_where_a_file_knows_less_the_bundled_answer_stays(add, locate, address, region):
    assert add(xdb([(address, address, region), ("200.0.0.0", "200.0.0.0", SOMEWHERE[2])])).exit_code == 0
    assert locate(address) == Locator().locate(address)


def test_an_ipv6_xdb_brings_no_head_office_back_and_zx_covers_it(add, locate):
    rows = [
        ("240e:3b3::", "240e:3b3:2bff::", "中国|北京市|北京市|家庭宽带"),
        ("240e:3b3:4000::", "240e:3b3:40ff::", "中国|湖南省|长沙市|家庭宽带"),
    ]
    add(xdb(rows))
    assert (locate(SUBSCRIBER).province, locate("240e:3b3:4000::1").city) == ("", "长沙")
    add(ZX)
    add(xdb(rows))
    assert locate("240e:3b3:4000::1").city == "佛山"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it is neither"),
        (b"<html>Sign in to download</html>", "it is neither"),
        (ZX[:-1], "it is cut short"),
        (xdb([SOMEWHERE])[:-1], "it is cut short"),
        (xdb([SOMEWHERE, SOMEWHERE]), "its ranges are out of order"),
        (ZX.replace("佛".encode(), b"\xff\xff\xff"), "its texts are damaged"),
        (xdb([("1.0.0.0", "1.0.0.9", "Asia|China|Hunan")]), "it names no Chinese province"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_refused_and_the_earlier_one_stays(add, locate, tmp_path, content, reason):
    add(ZX)
    result = add(content)
    assert result.exit_code == 1
    assert f"download: {reason}" in result.output
    assert locate(SUBSCRIBER).city == "佛山"
    assert [path.name for path in (tmp_path / "data/geo").iterdir()] == ["ipv6wry.db"]


def test_a_file_that_was_damaged_later_is_passed_over_and_named(geo, add, locate, tmp_path, caplog):
    add(ZX)
    (tmp_path / "data/geo/ipv6wry.db").write_bytes(ZX[:50])
    assert locate(SUBSCRIBER) == Locator().locate(SUBSCRIBER)
    assert "ipv6wry.db is not used: it is cut short" in caplog.text
    assert "not used: it is cut short" in geo("list").output


def test_a_file_is_not_added_where_no_server_would_look(add, tmp_path):
    (tmp_path / "data").rmdir()
    assert "Set FOOTFALL_DATA_DIR" in add(ZX).output
    assert not (tmp_path / "data").exists()


def test_only_an_added_file_can_be_removed(geo, add, tmp_path):
    add(ZX)
    (tmp_path / "data/redis.json").touch()
    assert "Added: ipv6wry.db" in geo("remove", "../redis.json").output
    assert (tmp_path / "data/redis.json").exists()


def test_a_server_places_hits_by_a_file_that_was_added_while_it_ran(server, tmp_path):
    hit = {"site": server.add_site(), "url": "https://example.com/"}
    numbers = itertools.count(1)

    def province():
        """Of the newest stored hit, after sending one more from a new address."""
        headers = {"user-agent": CHROME, "x-forwarded-for": f"240e:3b3:1234:{next(numbers)}::1"}
        httpx.post(f"{server.url}/hit", json=[hit], headers=headers).raise_for_status()
        sql = "SELECT country, province FROM hits ORDER BY time DESC LIMIT 1"
        return server.run("sql", sql, "--format", "TSV").split()

    assert eventually(province) == ["CN"]
    (tmp_path / "ipv6wry.db").write_bytes(ZX)
    server.run("geo", "add", str(tmp_path / "ipv6wry.db"))
    eventually(lambda: province() == ["CN", "CN-GD"])
