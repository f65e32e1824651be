"""POST /hit and GET /hit.gif on a running server."""

import json
import re
import signal
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest
from msgspec.structs import replace

from footfall.collect.responses import GIF
from footfall.install import Install
from footfall.sites import Site
from tests.serving import CHROME, Server, eventually

ZHENGZHOU = "123.52.10.9"


@pytest.fixture(scope="module")
def live(server):
    with closing(Install(server.settings)) as install:
        yield install


@pytest.fixture
def site_id(live):
    return live.save_site(Site(name="x", hosts=("example.com",))).id


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, headers={"user-agent": CHROME}, timeout=30) as client:
        yield client


def hit(site_id, path="/", **fields):
    return {"site": site_id, "url": f"https://example.com{path}", **fields}


def rows(live, site_id, columns, count):
    def enough():
        sql = f"SELECT {columns} FROM footfall.hits WHERE site = %s ORDER BY ALL"
        found = live.clickhouse.query(sql, [site_id]).result_rows
        return len(found) >= count and found

    return eventually(enough)


def refusals(live, site_id):
    sql = "SELECT reason, detail, sum(hits) FROM footfall.refusals WHERE site = %s GROUP BY ALL ORDER BY ALL"
    return live.clickhouse.query(sql, [site_id]).result_rows


@pytest.mark.parametrize(
    "content_type", ["text/plain", "application/json", "application/x-www-form-urlencoded"]
)
def test_a_post_is_stored_with_its_province_whatever_its_content_type(http, live, site_id, content_type):
    headers = {"content-type": content_type, "x-forwarded-for": ZHENGZHOU}
    answer = http.post("/hit", content=json.dumps(hit(site_id, "/%E4%B8%AD%E6%96%87")), headers=headers)
    assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (204, "*")
    assert rows(live, site_id, "path, province, ip, browser", 1) == [
        ("/中文", "CN-HA", "123.52.10.0", "Chrome")
    ]


def test_only_a_token_lets_a_sender_say_who_where_and_when(http, live, site_id):
    http.post("/hit", json=hit(site_id, ip=ZHENGZHOU, time=1_700_000_000, user_agent="curl/8"))
    assert rows(live, site_id, "province, now() - time < 60", 1) == [("", 1)]
    assert http.post("/hit", json=hit(site_id, type="call")).headers["x-footfall-refused"] == "needs_token"


def test_the_pixel_takes_its_page_from_the_query_else_the_referer(http, live, site_id):
    answers = [
        http.get("/hit.gif", params=hit(site_id, "/query")),
        http.get("/hit.gif", params={"site": site_id}, headers={"referer": "https://example.com/referer"}),
        http.get("/hit.gif", params={"site": site_id}),
    ]
    assert {(a.status_code, a.content, a.headers["cache-control"]) for a in answers} == {
        (200, GIF, "no-store")
    }
    assert rows(live, site_id, "path", 3) == [("/",), ("/query",), ("/referer",)]


def test_a_refusal_names_its_reason_and_is_counted_for_the_owner(http, live, site_id):
    copied = {"site": site_id, "url": "https://copycat.example/"}
    answers = [
        http.post("/hit", json=copied),
        http.get("/hit.gif", params=copied),
        http.post("/hit", json={"site": site_id}),
        http.post("/hit", json=hit("0123456789ab")),
        http.post("/hit", content=b"{"),
        http.post("/hit", json=hit(site_id, title="x" * 300_000)),
        http.get("/hit.gif", headers={"cookie": "x" * 70_000}),
    ]
    assert [(a.status_code, a.headers["x-footfall-refused"]) for a in answers] == [
        *[(403, "wrong_host")] * 2,
        (400, "malformed"),
        (404, "unknown_site"),
        (400, "malformed"),
        (413, "too_large"),
        (431, "too_large"),
    ]
    assert answers[1].content == GIF
    eventually(
        lambda: refusals(live, site_id) == [("malformed", "", 1), ("wrong_host", "copycat.example", 2)]
    )


def test_a_bad_hit_in_an_array_harms_no_other(http, live, site_id):
    answer = http.post(
        "/hit", json=[hit(site_id, "/a"), hit(site_id, value="x"), hit(site_id, "/b", title="\0")]
    )
    assert (answer.status_code, answer.json()["accepted"], answer.json()["refused"][0]["index"]) == (
        400,
        2,
        1,
    )
    assert rows(live, site_id, "path", 2) == [("/a",), ("/b",)]


def test_a_changed_rule_takes_effect_without_a_restart(http, live, site_id):
    assert http.post("/hit", json=hit(site_id, "/admin")).status_code == 204
    live.save_site(replace(live.site(site_id), exclude_paths=("/admin*",)))
    eventually(lambda: http.post("/hit", json=hit(site_id, "/admin")).status_code == 202, 10)


def test_secrets_in_urls_are_nowhere_on_disk(server, http, live, site_id):
    query = "/forgot-pw?token=s3cr3tvalue&email=a@example.com"
    http.post("/hit", json=hit(site_id, query, referrer=f"https://mail.example.org{query}"))
    rows(live, site_id, "path", 1)
    files = [*Path(server.wanted.data_dir).glob("redis/**/*.aof"), *server.folder.rglob("*.log")]
    written = b"".join(file.read_bytes() for file in files)
    assert (b"forgot-pw" in written, b"s3cr3tvalue" in written) == (True, False)


def test_a_head_that_never_ends_is_cut_off(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as link:
        link.sendall(b"GET /hit.gif HTTP/1.1\r\n" + b"a: b\r\n" * 20_000)
        assert link.recv(100).startswith(b"HTTP/1.1 431")


def request(site_id, path, *headers, version="1.1"):
    body = json.dumps(hit(site_id, path))
    if "Transfer-Encoding: chunked" in headers:
        body = f"{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    else:
        headers = (*headers, f"Content-Length: {len(body)}")
    head = [f"POST /hit HTTP/{version}", "Host: localhost", f"User-Agent: {CHROME}", *headers]
    return "\r\n".join([*head, "", body]).encode()


@pytest.mark.parametrize("last", [{"version": "1.0"}, {}])
@pytest.mark.parametrize("piece", [7, 10**6])
def test_requests_in_any_framing_are_answered_in_order(server, live, site_id, last, piece):
    sent = [
        request(site_id, "/1"),
        b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
        request(site_id, "/2", "Transfer-Encoding: chunked"),
        request("nosuchsite", "/"),
        request(site_id, "/3"),
        request(site_id, "/4", "Connection: close", **last),
    ]
    with (
        socket.create_connection(("127.0.0.1", server.port), timeout=10) as link,
        link.makefile("rb") as back,
    ):
        data = b"".join(sent)
        for at in range(0, len(data), piece):
            link.sendall(data[at : at + piece])
        statuses = re.findall(rb"HTTP/1.1 (\d+)", back.read())
    assert list(map(int, statuses)) == [204, 200, 204, 404, 204, 204]
    assert rows(live, site_id, "path", 4) == [("/1",), ("/2",), ("/3",), ("/4",)]


@pytest.mark.parametrize("piece", [1, 10**6])
def test_an_offer_of_http_2_is_declined_and_the_hit_stored(server, live, site_id, piece):
    offer = ("Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AAEAAEAAAAIAAAAB", "UPGRADE: h2c")
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for path in ("/1", "/2"):
            data = request(site_id, path, *offer)
            for at in range(0, len(data), piece):
                link.sendall(data[at : at + piece])
                time.sleep(0.001)
            assert link.recv(1000).startswith(b"HTTP/1.1 204")
    assert rows(live, site_id, "path", 2) == [("/1",), ("/2",)]


def test_curl_with_http_2_posts_a_batch(server, live, site_id):
    token = server.run("token", "create", "--site", site_id, "--scope", "write").strip()
    command = ["curl", "-s", "--http2", f"{server.url}/api/v1/sites/{site_id}/hits", "--data-binary", "@-"]
    batch = json.dumps([hit(site_id)] * 3000).encode()
    said = subprocess.run([*command, "--oauth2-bearer", token], input=batch, capture_output=True, check=True)
    assert json.loads(said.stdout) == {"accepted": 3000, "refused": []}
    assert len(rows(live, site_id, "path", 3000)) == 3000


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_a_compressed_body_gets_one_answer(http, site_id, connection):
    headers = {"content-encoding": "gzip", "connection": connection}
    answer = http.post("/hit", json=hit(site_id), headers=headers)
    assert (answer.status_code, answer.json()["refused"][0]["error"]) == (400, "Send the body uncompressed")


def test_metrics_add_up_and_name_no_site(http, live, site_id):
    def accepted():
        text = http.get("/metrics").text
        assert site_id not in text
        return next(
            float(line.split()[1]) for line in text.splitlines() if line.startswith("footfall_hits_acc")
        )

    before = accepted()
    http.post("/hit", json=[hit(site_id)] * 3)
    assert (accepted() - before, http.get("/healthz").json()["status"]) == (3, "ok")


def test_a_full_or_absent_buffer_gets_503_and_recovers(tmp_path):
    with Server(tmp_path, buffer_mb=1) as server, httpx.Client(base_url=server.url, timeout=30) as http:
        big = [hit(server.add_site(), title="长" * 100)] * 200
        [loader] = server.children("loader")
        redis = psutil.Process(int(Path(server.wanted.data_dir, "redis.pid").read_text()))
        for stopped, reason in ((loader, "buffer_full"), (redis, "buffer_away")):
            stopped.send_signal(signal.SIGSTOP)
            try:
                *_, last = (http.post("/hit", json=big) for _ in range(20))
            finally:
                stopped.send_signal(signal.SIGCONT)
            assert (last.status_code, last.headers["x-footfall-refused"]) == (503, reason)
            assert int(last.headers["retry-after"]) > 0
            eventually(lambda: http.post("/hit", json=big).status_code == 204)
