"""`footfall doctor` finds what is wrong, and only that."""

import time
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
from msgspec.structs import replace

from footfall.buffer.lane import LIVE
from footfall.install import Install
from footfall.load.loader import Loader
from footfall.operate import doctor
from footfall.operate.pause import Pause
from tests.operate.acting import append, footfall, paths, views
from tests.serving import CHROME, Server, eventually, free_port


@pytest.fixture
def troubles(empty, monkeypatch):
    """By topic, leaving out the loader, since none runs."""
    monkeypatch.setattr(doctor, "LOADER_SECONDS", 0)
    monkeypatch.setattr(doctor, "LITTLE_SPACE", 0)

    def troubles(**changes):
        with closing(Install(replace(empty.settings, **changes))) as install:
            found = [each for each in doctor.examine(install) if each.level != "ok"]
        return {each.topic: f"{each.level}: {each.text}" for each in found if each.topic != "loader"}

    return troubles


def test_a_serving_install_is_well_until_a_proxy_hides_its_visitors(empty, site, tmp_path):
    urls = {"redis_url": empty.settings.redis_url, "clickhouse_url": empty.settings.clickhouse_url}
    with Server(tmp_path, trusted_proxies="192.0.2.1", **urls) as server:
        assert [line.split()[1] for line in server.run("doctor").splitlines()] == list(doctor.CHECKS)
        headers = {"user-agent": CHROME, "x-forwarded-for": "203.0.113.7"}
        httpx.post(f"{server.url}/hit", json=views("/", site=site.id), headers=headers)
        eventually(lambda: paths(empty))
        assert "FOOTFALL_TRUSTED_PROXIES" in footfall(server.wanted, "doctor", status=1)


def test_a_missing_loader_is_a_fault_and_a_paused_one_is_not(empty, troubles):
    def loader():
        return next(each for each in doctor.examine(empty) if each.topic == "loader")

    assert troubles() == {}
    assert (loader().level, "footfall load" in loader().text) == ("fault", True)
    with Pause(empty).held():
        assert loader().level == "warning"


def test_it_finds_a_backlog_that_is_old_or_full(empty, site, admit, troubles):
    empty.redis.xadd(LIVE.stream("live", 0), {"entry": b""}, f"{int(time.time() - 99)}000-0")
    append(empty, admit(site, *views("/", title="x" * 300)) * 3000)
    assert troubles()["backlog"].startswith("warning: 3,000 hits wait, the oldest for")
    assert "FOOTFALL_BUFFER_MB" in troubles(buffer_mb=1)["backlog"]
    Loader(empty).drain()
    assert list(troubles()) == ["set-aside"]


def test_it_finds_a_wrong_clock_a_full_disk_and_another_retention(troubles, monkeypatch):
    fast = SimpleNamespace(time=lambda: time.time() + 60, monotonic=time.monotonic, sleep=time.sleep)
    monkeypatch.setattr(doctor, "time", fast)
    monkeypatch.setattr(doctor, "LITTLE_SPACE", 1 << 70)
    found = troubles(retention_days=7)
    assert list(found) == ["schema", "disk", "clocks"]
    assert "kept for 30 days, and visits for 762, but the settings here differ" in found["schema"]


def test_it_finds_merges_that_fall_behind(empty, troubles):
    client = empty.clickhouse
    client.command("CREATE TABLE footfall.crumbs (n UInt64) ENGINE = MergeTree ORDER BY n")
    try:
        client.command("SYSTEM STOP MERGES footfall.crumbs")
        one_a_part = {"max_block_size": 1, "min_insert_block_size_rows": 1, "min_insert_block_size_bytes": 1}
        client.command("INSERT INTO footfall.crumbs SELECT * FROM numbers(301)", settings=one_a_part)
        assert troubles()["parts"].startswith("warning: Merges of crumbs fall behind")
    finally:
        client.command("DROP TABLE footfall.crumbs SYNC")


def test_the_advice_for_a_full_embedded_redis_names_a_setting_of_ours(empty, troubles):
    [limit] = empty.redis.config_get("maxmemory").values()
    empty.redis.config_set("maxmemory", 1)
    try:
        assert troubles()["redis"].endswith("hits get 503. Get a loader going, or raise FOOTFALL_MEMORY_MB.")
    finally:
        empty.redis.config_set("maxmemory", limit)


@pytest.mark.parametrize(("server", "scheme"), [("redis", "redis"), ("clickhouse", "http")])
def test_a_server_that_is_away_is_one_fault_without_its_password(troubles, server, scheme):
    found = troubles(**{f"{server}_url": f"{scheme}://me:hush@127.0.0.1:{free_port()}"})
    assert list(found) == [server]
    assert f"FOOTFALL_{server.upper()}_URL" in found[server]
    assert "hush" not in found[server]
