"""A full disk leaves room to start, expire and delete, and everything says that it is full."""

import re
import secrets
import time
from contextlib import closing

import httpx
import pytest

from footfall.budget import MB
from footfall.disk import loading_must_wait, refuses_hits
from footfall.embedded.login import OWNER, Login
from footfall.settings import Settings
from footfall.store.client import connect
from tests.outages.acting import fails, faults, health, hit, number
from tests.serving import CHROME, eventually

PASSWORD = "a long enough password"
HITS = "SELECT count() FROM hits"
FULL = (503, "disk_full")


def post_past(server, site_id, token, days_ago, count=500):
    """Hits that hardly compress. Returns how many were acknowledged."""
    hits = [
        {
            "url": "https://example.com/",
            "time": time.time() - days_ago * 86400,
            "visitor": f"v{days_ago}",
            "user_agent": CHROME,
            "props": {name: secrets.token_urlsafe(150) for name in "abcd"},
        }
        for _ in range(count)
    ]
    url, headers = f"{server.url}/api/v1/sites/{site_id}/hits", {"authorization": f"Bearer {token}"}
    answer = httpx.post(url, json=hits, headers=headers, timeout=30)
    assert answer.status_code in (200, 503), answer.text
    return answer.json().get("accepted", 0)


def write_token(server, site_id):
    return server.run("token", "create", "--site", site_id, "--scope", "write").strip()


def test_a_disk_that_hits_filled_is_freed_by_a_lower_retention(disk):
    with disk.server() as server:
        site_id = server.add_site()
        token = write_token(server, site_id)
        recent, old = post_past(server, site_id, token, days_ago=1), 0
        for turn in range(400):
            if not (accepted := post_past(server, site_id, token, days_ago=10 + turn % 15)):
                break
            old += accepted
            time.sleep(0.05)
        assert (accepted, old > 10_000) == (0, True)
        eventually(lambda: number(server, HITS) == recent + old, 120)  # it may wait for merged parts to go
        disk.fill(leaving=17 * MB)  # merges have given some back
        assert health(server) == FULL
        assert "lower FOOTFALL_RETENTION_DAYS" in faults(server)["disk"]
    with disk.server(retention_days=7) as server:
        assert f"lowered from 30 days to 7. Older hits deleted: {old:,}," in server.output()
        # ClickHouse keeps dropped parts for 30 seconds. They held 600 random bytes a hit.
        eventually(lambda: disk.free > 17 * MB + 550 * old, 60)
        assert (health(server), hit(server, site_id)) == ((200, "ok"), (204, None))
        eventually(lambda: number(server, HITS) == recent + 1)
    assert "ended with status" not in (disk.path / "data/redis.log").read_text()


def test_filled_by_another_program_while_serving_it_still_signs_in_reports_and_deletes(disk):
    with disk.server() as server, httpx.Client(base_url=f"{server.url}/api/v1", timeout=30) as browser:
        account = {"name": "owner", "password": PASSWORD}
        code = re.search(r"/setup#(\S+)", server.output())[1]
        httpx.post(f"{server.url}/api/v1/setup", json=account | {"code": code}).raise_for_status()
        kept, deleted = server.add_site(), server.add_site()
        assert [hit(server, each) for each in (kept, deleted)] == [(204, None)] * 2
        eventually(lambda: number(server, HITS) == 2)

        disk.fill()
        assert health(server) == FULL
        eventually(lambda: disk.free > MB and "is full" in server.output())
        assert hit(server, kept) == FULL
        eventually(lambda: browser.post("/session", json=account).is_success)
        assert browser.get(f"/sites/{kept}/report?metrics=pageviews").json()["totals"] == {"pageviews": 1}
        server.run("site", "delete", deleted, "--yes")
        assert number(server, HITS) == 1
        server.run("site", "delete", deleted, "--yes")  # as after one that was cut short
        assert "MB more to take hits" in fails(server, "demo")

        disk.empty()
        eventually(lambda: hit(server, kept) == (204, None))
        eventually(lambda: (disk.path / "data/reserve").stat().st_size == 10 * MB)
        eventually(lambda: number(server, "SELECT sum(hits) FROM refusals WHERE reason = 'disk_full'"))
        assert "The disk has room again" in server.output()


def test_a_program_that_keeps_the_disk_full_leaves_enough_to_start_and_expire(disk):
    with disk.server() as server:
        site_id = server.add_site()
        token = write_token(server, site_id)
        assert [post_past(server, site_id, token, days) for days in (1, 20)] == [500, 500]
        eventually(lambda: number(server, HITS) == 1000)
        for _ in range(40):
            disk.fill()
            time.sleep(0.1)
    disk.fill()
    assert disk.free == 0
    with disk.server(retention_days=7) as server:
        assert "Older hits deleted: 500," in server.output()
        assert (number(server, HITS), health(server), hit(server, site_id)) == (500, FULL, FULL)


def test_without_its_reserve_a_full_disk_is_named_at_once(disk):
    server = disk.server()
    server.add_site()
    (disk.path / "data/reserve").unlink()
    disk.fill()
    said = fails(server, "serve", "--port", "0")
    assert re.search(r"did not start.*No space left on device.*is full.*Free 11 MB", said, re.DOTALL), said
    said = fails(server, "doctor")
    assert ("is full" in said, "_URL" in said) == (True, False)
    disk.empty()
    assert len(server.run("site", "list").splitlines()) == 1


def test_a_deletion_without_room_says_how_much_it_needs_and_changes_nothing(disk):
    with disk.server() as server:
        site_id = server.add_site()
        assert post_past(server, site_id, write_token(server, site_id), 1, count=5000) == 5000
        eventually(lambda: number(server, HITS) == 5000)
        # Parts that a merge has replaced would make room when they go.
        login = Login.read(disk.path / "data/clickhouse.json")
        with closing(connect(f"http://{OWNER}:{login.password}@127.0.0.1:{login.port}")) as client:
            client.command("OPTIMIZE TABLE footfall.hits FINAL")
            eventually(lambda: not client.command("SELECT count() FROM system.parts WHERE NOT active"), 90)
    disk.fill()
    for command in (["site", "delete", site_id, "--yes"], ["erase", "--site", site_id, "--visitor", "v1"]):
        assert re.search(r"needs \d+ MB of free disk", fails(server, *command))
    assert (site_id in server.run("site", "list"), number(server, HITS)) == (True, 5000)


@pytest.mark.parametrize("command", ["demo", "import"])
def test_past_hits_stop_before_the_disk_is_full(disk, tmp_path, command):
    server = disk.server()
    site_id = server.add_site()
    day = time.strftime("%d/%b/%Y", time.gmtime(time.time() - 86400))
    line = f'203.0.113.7 - - [{day}:01:00:00 +0000] "GET /%s HTTP/1.1" 200 5 "-" "{CHROME}"\n'
    (tmp_path / "access.log").write_text("".join(line % secrets.token_hex(8) for _ in range(200_000)))
    arguments = {"demo": ["--hits", "200000"], "import": ["--site", site_id, tmp_path / "access.log"]}
    disk.fill(leaving=22 * MB)
    assert re.search("Not all hits were stored.*is full", fails(server, command, *arguments[command]), re.S)
    assert site_id in server.run("site", "list")


def test_hits_are_refused_before_loading_waits_and_only_for_embedded_servers(disk):
    def state(**urls):
        settings = Settings(data_dir=str(disk.path), **urls)
        return refuses_hits(settings), loading_must_wait(settings)

    for free, expected in ((31, (False, False)), (29, (True, False)), (19, (True, True))):
        disk.fill(leaving=free * MB)  # of which 10 are owed to the reserve
        assert state() == expected
    assert state(redis_url="redis://127.0.0.1:1") == (False, True)
    assert state(clickhouse_url="http://127.0.0.1:1") == (True, False)
