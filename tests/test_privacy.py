"""What docs/privacy.md says of the server, on a real one. tests/tracker/ checks the browser's part."""

import re
import subprocess
import time
from contextlib import closing
from datetime import datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest
from msgspec.structs import replace

from footfall.install import Install
from footfall.load.open_visits import IMPORT_DAYS, LIVE_DAYS
from footfall.operate.archive import zipfile
from footfall.operate.tables import find
from tests.serving import CHROME, eventually

ADDRESS, NEIGHBOUR = "113.108.20.77", "113.108.20.78"
ADDRESS_6 = "240e:3b3:1234:abcd::77"


@pytest.fixture(scope="module")
def running(server):
    with closing(Install(server.settings)) as install:
        yield install


@pytest.fixture
def site(server, running):
    return running.site(server.add_site())


@pytest.fixture
def send(server, running):
    """Sends a hit from an address, and returns its row once it is stored."""

    def send(site, address=ADDRESS, user_agent=CHROME, **fields):
        title = str(time.time_ns())
        hit = {"site": site.id, "url": "https://example.com/", "title": title} | fields
        headers = {"x-forwarded-for": address, "user-agent": user_agent}
        assert httpx.post(f"{server.url}/hit", json=hit, headers=headers).status_code == 204
        sql = "SELECT * FROM footfall.hits WHERE site = %s AND title = %s"
        return eventually(lambda: list(running.clickhouse.query(sql, [site.id, title]).named_results()))[0]

    return send


def day_keys(running, site, kind="day"):
    return sorted(running.redis.scan_iter(f"{{footfall}}:{kind}-key:{site.id}:*"))


def everything_written(server, running):
    """The logs, Redis' file, and the tables, which are compressed on the disk."""
    files = [*server.folder.glob("*.log"), *server.folder.glob("data/*.log")]
    buffered = list(server.folder.glob("data/redis/**/*.aof"))
    assert buffered
    written = [path.read_bytes() for path in files + buffered]
    return b"".join([*written, *tables(running).values()])


def tables(running):
    client = running.clickhouse
    return {table: client.raw_query(f"SELECT * FROM {table}", fmt="RowBinary") for table in find(client)}


def test_one_person_cannot_be_matched_across_sites(server, running, site, send):
    other = running.site(server.add_site())
    for fields in ({"visitor": "the-browsers-id"}, {}):
        here, again, there = (send(each, **fields) for each in (site, site, other))
        assert here["visitor"] == again["visitor"] != there["visitor"]
        assert here["ip_hash"] == again["ip_hash"] != there["ip_hash"]
    assert b"the-browsers-id" not in everything_written(server, running)


def test_the_days_key_is_destroyed_31_minutes_after_the_sites_midnight(running, site, send):
    send(site)
    now = datetime.now(ZoneInfo(site.timezone))
    ends = {
        (now + timedelta(days)).replace(hour=0, minute=31, second=0, microsecond=0).timestamp()
        for days in range(3)
    }
    expiries = {running.redis.expiretime(key) for key in day_keys(running, site)}
    assert expiries
    assert expiries <= ends
    assert min(expiries) <= now.timestamp() + 86400 + 31 * 60


@pytest.mark.parametrize("age", [0, 86400])
def test_without_the_days_key_an_address_cannot_be_tried_against_its_hashes(server, running, site, send, age):
    """Whoever has everything else, as a backup does, would send each of 256 addresses and compare."""
    before = send(site, age=age)
    keys = [running.redis.get(key) for key in day_keys(running, site)]
    server.run("backup", backup := server.folder / f"{site.id}.zip")
    with zipfile.ZipFile(backup) as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    assert site.key.encode() in saved
    assert not any(key in saved for key in keys)

    running.redis.delete(*day_keys(running, site))
    workers = server.children("worker")
    for worker in workers:  # they would go on to the next day's key by themselves
        worker.kill()
    psutil.wait_procs(workers)
    after = send(site, age=age)
    assert after["ip"] == before["ip"]
    assert not {after["ip_hash"], after["visitor"]} & {before["ip_hash"], before["visitor"]}


def test_an_imports_keys_last_eight_days_and_link_no_two_days(server, running, site):
    def imported(*days_ago):
        stamps = (
            time.strftime("%d/%b/%Y:04:00:00", time.gmtime(time.time() - ago * 86400)) for ago in days_ago
        )
        line = f'{ADDRESS} - - [%s +0000] "GET /{time.time_ns()} HTTP/1.1" 200 5 "-" "{CHROME}"\n'
        server.run("import", "--site", site.id, "-", input="".join(line % stamp for stamp in stamps))
        sql = "SELECT uniqExact(visitor), uniqExact(ip_hash) FROM footfall.hits WHERE site = %s"
        return running.clickhouse.query(sql, [site.id]).result_rows[0]

    assert (imported(3, 2), imported(2)) == ((2, 2), (2, 2))
    keys = day_keys(running, site, "import")
    assert [round(running.redis.ttl(key) / 86400) for key in keys] == [8, 8]
    running.redis.delete(*keys)
    assert imported(2) == (3, 3)


def test_a_hit_without_an_id_is_its_address_and_user_agent_and_new_each_day(running, site, send):
    site = running.save_site(replace(site, cookieless=True))
    senders = [
        {},
        {"visitor": "v"},
        {"address": NEIGHBOUR},
        {"user_agent": CHROME + " Edg/1"},
        {"age": 86400},
    ]
    rows = [send(site, **each) for each in senders]
    assert rows[0]["visitor"] == rows[1]["visitor"]
    assert len({row["visitor"] for row in rows}) == 4
    assert all(row["is_new"] for row in rows)


def test_no_whole_address_is_written_anywhere_unless_the_site_opts_in(server, running, site, send):
    assert [send(site, each)["ip"] for each in (ADDRESS, ADDRESS_6)] == ["113.108.20.0", "240e:3b3:1234::"]
    refused = httpx.post(f"{server.url}/hit", content="{", headers={"x-forwarded-for": ADDRESS})
    assert refused.status_code == 400
    written = everything_written(server, running)
    assert b"113.108.20.0" in written
    for address in (ADDRESS, ADDRESS_6):
        assert address.encode() not in written
    assert ip_address(ADDRESS_6).packed not in written
    running.save_site(replace(site, whole_addresses=True))
    eventually(lambda: send(site, "113.108.21.9")["ip"] == "113.108.21.9")


def test_of_a_url_only_what_names_the_page_or_campaign_is_written(server, running, site, send):
    said = {"type": "event", "label": "zed@example.org", "user": "13800138000", "props": {"phone": "139"}}
    row = send(
        site,
        url="https://example.com/a?id=7&token=hush1&utm_source=letter&utm_content=hush2@example.org#hush3",
        referrer="https://example.org/baiduid=HUSH4/b?p=2&key=hush5",
        **said,
    )
    assert (row["path"], row["referrer"], row["utm_source"]) == (
        "/a?id=7",
        "https://example.org/b?p=2",
        "letter",
    )
    assert (row["label"], row["user_id"], row["props"]) == (said["label"], said["user"], said["props"])
    assert not re.findall(rb"(?i)hush\d", everything_written(server, running))


def test_user_agents_are_in_no_table_and_user_ids_only_among_the_hits(running, site, send):
    send(site, user_agent=f"{CHROME} Marked/1", user="user-of-note")
    stored = tables(running)
    assert [table for table, rows in stored.items() if b"Marked/1" in rows] == []
    assert [table for table, rows in stored.items() if b"user-of-note" in rows] == ["footfall.hits"]


def test_a_visit_holds_no_address_user_label_property_or_second(running, site, send):
    said = {
        "type": "event",
        "name": "noted",
        "label": "a-label",
        "user": "a-user",
        "props": {"a-key": "a-value"},
    }
    hit = send(site, **said)
    sql = "SELECT * FROM footfall.visit_history WHERE site = %s FORMAT TSV"
    visit = eventually(lambda: running.clickhouse.raw_query(sql, [site.id]).decode())
    second = hit["visit"] >> 32
    secrets = ("a-label", "a-user", "a-key", "a-value", hit["ip"], hit["ip_hash"], hit["visit"], second)
    assert ("noted" in visit, [each for each in secrets if str(each) in visit]) == (True, [])
    assert hit["visit"] % 2**32 != hit["visitor"] % 2**32  # or 3,600 guesses at the id would find the second
    types = {type for _, type, *_ in running.clickhouse.query("DESCRIBE footfall.visit_history").result_rows}
    assert not [type for type in types if "DateTime" in type]


def test_analysts_cannot_read_a_sites_key(server, site):
    command = [*server.program, "sql", "SELECT body FROM footfall_private.records"]
    done = subprocess.run(command, env=server.env, capture_output=True, text=True)
    assert (done.returncode, site.key in done.stdout) == (1, False)
    assert "privileges" in done.stderr


def test_data_is_kept_for_as_long_as_the_page_says(running, site, send):
    send(site, id="x")
    page = (Path(__file__).parents[1] / "docs/privacy.md").read_text("utf-8")
    assert f"| Hits | {running.retention_days} days" in page
    assert f"| Visits | {running.visit_retention_days} days" in page
    assert f"Up to {LIVE_DAYS} days; an import's up to {IMPORT_DAYS}" in page
    for table in ("open_visits", "receipts"):
        sql = f"SELECT max(expires - toDate(now('UTC'))) FROM footfall_private.{table} WHERE site = %s"
        assert eventually(lambda: running.clickhouse.query(sql, [site.id]).result_rows[0][0] > 0)  # noqa: B023
        assert running.clickhouse.query(sql, [site.id]).result_rows[0][0] <= LIVE_DAYS
        assert "TTL expires" in running.clickhouse.command(f"SHOW CREATE footfall_private.{table}")


def test_no_process_has_a_connection_beyond_this_machine(server, site, send):
    send(site)
    processes = [process for process in psutil.process_iter(["cmdline", "cwd"]) if is_of(server, process)]
    peers = {each.raddr.ip for process in processes for each in process.net_connections() if each.raddr}
    assert len(processes) >= 5
    assert peers == {"127.0.0.1"}


def is_of(server, process):
    return str(server.folder) in f"{process.info['cwd']} {process.info['cmdline']}"
