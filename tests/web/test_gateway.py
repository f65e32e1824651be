import httpx
import pytest
from msgspec.structs import replace
from starlette.requests import Request
from starlette.routing import Router

from footfall import web as web_package
from footfall.collect.address import Proxies
from footfall.install import Install
from footfall.web.origin import base_url
from tests.serving import free_port


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b'{"name": "\xff"}', b'{"name": "\\ud800"}', b"[" * 100_000]
)
def test_a_malformed_body_gets_a_400(clients, body):
    answer = clients.user().post("/tokens", content=body)
    assert answer.status_code == 400
    assert "JSON" in answer.json()["error"]


def test_an_oversized_body_gets_a_413_even_without_a_length(clients):
    answer = clients.stranger().post("/session", content=iter([b" " * 2**20, b"{}"]))
    assert answer.status_code == 413
    assert "1,048,576" in answer.json()["error"]


def test_a_wrong_path_or_method_is_explained_in_json(clients):
    assert "openapi.json" in clients.stranger().get("/nothing").json()["error"]
    answer = clients.stranger().put("/session")
    assert (answer.status_code, answer.headers["Allow"]) == (405, "GET, POST, DELETE")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("setting", "url", "store"),
    [("clickhouse_url", "http://127.0.0.1:{}", "ClickHouse"), ("redis_url", "redis://127.0.0.1:{}", "Redis")],
)
async def test_a_store_that_is_away_gives_a_503_that_names_it(install, setting, url, store):
    cut_off = Install(replace(install.settings, **{setting: url.format(free_port())}))
    transport = httpx.ASGITransport(Router(web_package.routes(cut_off)))
    async with httpx.AsyncClient(transport=transport, base_url="http://footfall.test") as client:
        answer = await client.post("/api/v1/session", json={"name": "ada", "password": "whatever"})
        assert (await client.get("/login")).status_code == 200
    cut_off.close()
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5")
    assert answer.json() == {"error": f"{store} is not available. Try again shortly."}


def test_a_report_comes_as_json_or_as_a_csv_file(clients, feed, site):
    feed(site, {"url": "https://example.com/中文"})
    client, question = clients.token(), f"/sites/{site.id}/report?by=path&metrics=pageviews"
    answer = client.get(question)
    assert answer.json()["rows"] == [{"path": "/中文", "pageviews": 1}]
    assert answer.headers["Cache-Control"] == "no-store"
    sheet = client.get(f"{question}&format=csv")
    assert sheet.headers["Content-Type"] == "text/csv; charset=utf-8"
    day = answer.json()["to"]
    assert sheet.headers["Content-Disposition"] == f'attachment; filename="example.com_path_{day}_{day}.csv"'
    assert "/中文,1" in sheet.text


def test_a_bad_question_says_why(clients, feed, site):
    feed(site, {"time": "2020-01-02T00:00:00Z"})
    client = clients.token()
    assert "pageviews" in client.get(f"/sites/{site.id}/report?metrics=pageview").json()["error"]
    expired = client.get(f"/sites/{site.id}/report?by=ip&from=2020-01-01")
    assert (expired.status_code, expired.json().keys()) == (400, {"error", "earliest"})


FORWARDED = {"proto": "https", "host": "stats.example, inner", "prefix": "/footfall/"}


@pytest.mark.parametrize(
    ("peer", "public_url", "forwarded", "expected"),
    [
        ("127.0.0.1", "", {}, "http://own.example:8000"),
        ("127.0.0.1", "", FORWARDED, "https://stats.example/footfall"),
        ("127.0.0.1", "", {"proto": "https"}, "https://own.example:8000"),
        ("127.0.0.1", "", {"proto": "javascript"}, "http://own.example:8000"),
        ("127.0.0.1", "", {"host": '"><script>'}, "http://own.example:8000"),
        ("203.0.113.7", "", FORWARDED, "http://own.example:8000"),
        ("127.0.0.1", "https://set.example/a/", FORWARDED, "https://set.example/a"),
    ],
)
def test_the_base_url_believes_only_trusted_proxies(peer, public_url, forwarded, expected):
    headers = {"host": "own.example:8000"} | {f"x-forwarded-{k}": v for k, v in forwarded.items()}
    scope = {"type": "http", "scheme": "http", "path": "/", "client": (peer, 1)}
    request = Request(scope | {"headers": [(k.encode(), v.encode()) for k, v in headers.items()]})
    assert base_url(request, public_url, Proxies("127.0.0.1")) == expected
