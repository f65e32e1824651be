"""Hits from servers, through a real `footfall serve`."""

import asyncio
import gzip
import json
import os
import re
import signal
import subprocess
import time
import uuid
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from footfall.accounts import tokens
from footfall.collect.backends import MAX_BODY_BYTES, MAX_HITS
from footfall.install import Install
from footfall.sites import Site
from tests.serving import CHROME, eventually

PAGE = (Path(__file__).parents[2] / "docs/server-hits.md").read_text("utf-8")
URL = "https://example.com/"
CALL = {"type": "call", "name": "GET /orders"}
EARLIER = int(time.time()) - 3600


@pytest.fixture(scope="module")
def install(server):
    with closing(Install(server.settings)) as install:
        yield install


@pytest.fixture(scope="module")
def token(install):
    return tokens.create(install)[1]


@pytest.fixture
def post(server, site, token):
    def post(body, token=token, site=site.id, **headers):
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"authorization": f"Bearer {token}"} if token else {}
        return httpx.post(
            f"{server.url}/api/v1/sites/{site}/hits", content=content, headers=headers, timeout=60
        )

    return post


@pytest.fixture
def stored(install, site, server, token):
    """The site's rows, once a hit that was sent after them, to another site, has been loaded."""

    def select(site, columns, rest=""):
        sql = f"SELECT {columns} FROM footfall.hits WHERE site = %s {rest}"
        return install.clickhouse.query(sql, [site.id]).result_rows

    def stored(columns, rest="ORDER BY time, name"):
        other = install.save_site(Site(name="Marker", hosts=("example.com",)))
        httpx.post(f"{server.url}/hit", json={"site": other.id, "url": URL}, headers={"user-agent": CHROME})
        eventually(lambda: select(other, "1"))
        return select(site, columns, rest)

    return stored


def test_only_a_token_that_may_write_to_the_site_is_heard(install, site, post, stored):
    elsewhere = install.save_site(Site(name="Other", hosts=("example.org",)))
    revoked, secret = tokens.create(install)
    tokens.revoke(install, {revoked.id})
    unfit = [tokens.create(install, scopes=["read"])[1], tokens.create(install, sites=[elsewhere.id])[1]]
    assert [post(CALL, each).status_code for each in (*unfit, secret, "junk")] == [403] * 4
    bare = post(CALL, None)
    assert (bare.status_code, bare.headers["x-footfall-refused"]) == (401, "needs_token")
    assert post(CALL, site="none").status_code == 404
    assert post(CALL, tokens.create(install, sites=[site.id], scopes=["write"])[1]).json()["accepted"] == 1
    assert stored("name") == [("GET /orders",)]


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        (json.dumps([CALL, CALL]), 2),
        (json.dumps(CALL, indent=2), 1),
        (f"{json.dumps(CALL)}\n{json.dumps(CALL)}", 2),
        (f"\ufeff{json.dumps(CALL)}\r\n\r\n{json.dumps(CALL)}\r\n", 2),
        ('{"type": "call", "name": "a\u2028b"}\n{"type": "call", "name": "\\ud83d"}', 2),
        ("[]", 0),
    ],
    ids=["array", "object", "lines", "lines from Windows", "odd characters", "empty"],
)
def test_a_batch_is_json_or_json_lines(post, body, accepted):
    assert post(body).json() == {"accepted": accepted, "refused": []}


def test_address_user_agent_and_time_are_believed_only_with_a_token(server, site, post, stored):
    firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"
    claims = {"site": site.id, "url": URL, "ip": "114.114.114.114", "user_agent": firefox, "time": EARLIER}
    post([claims, claims | {"time": time.strftime("%FT%T+08:00", time.gmtime(EARLIER + 8 * 3600))}])
    httpx.post(f"{server.url}/hit", json=claims, headers={"user-agent": CHROME})
    assert stored(f"ip, province, browser, time = {EARLIER}") == [
        *[("114.114.114.0", "CN-JS", "Firefox", True)] * 2,
        ("127.0.0.0", "", "Chrome", False),
    ]


def test_bad_rows_are_reported_by_index_and_cost_no_other(post, stored):
    bad = [
        "{broken",
        "7",
        {"type": "call"},
        {"type": "pageview"},
        CALL | {"time": EARLIER * 1000},
        CALL | {"time": "2024-01-02T15:04:05"},
        CALL | {"ip": "nowhere"},
        CALL | {"duration": -1},
        CALL | {"duration": "inf"},
        CALL | {"site": "another"},
        {"url": "https://example.org/"},
    ]
    answer = post("\n".join(row if isinstance(row, str) else json.dumps(row) for row in (CALL, *bad, CALL)))
    refused = answer.json()["refused"]
    assert [row["index"] for row in refused] == list(range(1, 12))
    assert [row["reason"] for row in refused] == ["malformed"] * 10 + ["wrong_host"]
    assert "`time`" in refused[4]["error"]
    assert stored("count()", "") == [(2,)]


def test_a_repeat_counts_once_by_its_key_or_by_its_rows_ids(post, stored):
    for key in ("first", "first", "second"):
        post([CALL | {"name": "keyed"}] * 2 + [CALL | {"name": "own id", "id": "7"}], idempotency_key=key)
        post(CALL | {"name": "plain"})
    counts = [("keyed", 4), ("own id", 1), ("plain", 3)]
    assert stored("name, count()", "GROUP BY name ORDER BY name") == counts
    post([CALL | {"name": "keyed"}] * 2, idempotency_key="first")
    assert stored("name, count()", "GROUP BY name ORDER BY name") == counts


def test_a_batch_past_a_limit_or_broken_as_a_whole_is_refused_whole(post, stored):
    too_many = [
        [CALL] * (MAX_HITS + 1),
        f"{json.dumps(CALL)}\n" * (MAX_HITS + 1),
        b" " * (MAX_BODY_BYTES + 1),
    ]
    assert [post(body).status_code for body in too_many] == [413] * 3
    assert post(json.dumps([CALL, CALL])[:-1]).status_code == 400
    assert post(gzip.compress(json.dumps(CALL).encode()), content_encoding="gzip").status_code == 400
    assert post([CALL] * MAX_HITS).json()["accepted"] == MAX_HITS
    assert stored("count()", "") == [(MAX_HITS,)]


def test_calls_are_neither_robots_nor_visitors(server, site, token, post, stored):
    curl = {"user_agent": "curl/8.5.0", "time": EARLIER}
    post([CALL | curl | {"duration": 20, "status": status} for status in (200, 200, 503)])
    post([{"url": URL} | curl, {"url": URL, "visitor": "no user agent", "time": EARLIER}])
    ((day,),) = stored("DISTINCT day", "")
    expected = {"calls": 3, "errors": 1, "p50": 20, "pageviews": 1, "visitors": 1, "visits": 1}
    answer = httpx.get(
        f"{server.url}/api/v1/sites/{site.id}/report?from={day}&to={day}&metrics={','.join(expected)}",
        headers={"authorization": f"Bearer {token}"},
        timeout=60,
    )
    assert answer.json()["totals"] == expected


def test_the_documented_request_gets_the_documented_answer(server, site, token):
    request, answer = re.search(r"```sh\n.*?\n\n(curl.*?)```\s+```json\n(.*?)```", PAGE, re.DOTALL).groups()
    names = {"FOOTFALL": server.url, "SITE": site.id, "TOKEN": token}
    printed = subprocess.run(["sh", "-c", request], env=os.environ | names, capture_output=True).stdout
    assert json.loads(printed) == json.loads(answer)


def test_the_documented_middleware_reports_calls_and_answers_while_footfall_hangs(
    server, site, token, stored
):
    middleware, setup = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    routes = [Route("/orders/{id}", lambda _: PlainTextResponse("ok")), Route("/fails", lambda _: 1 / 0)]
    app = Starlette(routes=routes)
    code = middleware + setup.replace("https://stats.example.com", server.url)
    exec(code, {"app": app, "SITE": site.id, "TOKEN": token})

    async def use():
        transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://app") as client:
            return [(await client.get(path)).status_code for path in (f"/orders/{uuid.uuid4()}", "/fails")]

    workers = server.children("worker")
    assert workers
    try:
        for worker in workers:
            worker.send_signal(signal.SIGSTOP)
        assert asyncio.run(use()) == [200, 500]
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
    expected = [("GET /fails", 500, True), ("GET /orders/{id}", 200, True)]
    eventually(lambda: stored("name, status, value > 0", "ORDER BY name") == expected)
