"""A stand-in CDN, then the nginx or the Caddy example as shipped, then Footfall with default settings."""

import ssl
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from footfall.accounts import throttle, tokens
from footfall.accounts.secret import new_id
from footfall.install import Install
from footfall.operate import doctor
from footfall.reports import report
from footfall.sites import Site
from tests.operate.acting import rows
from tests.operate.caddy import caddy
from tests.operate.nginx import certify, nginx
from tests.serving import CHROME, Server, eventually, free_port

EXAMPLES = Path(__file__).parents[2] / "docker" / "examples"
HENAN, GUANGDONG, NODE = "202.102.224.68", "202.96.128.86", "162.158.0.1"

# Everything here is on loopback, so the stand-in is told the visitor's address, and adds its node's itself.
CDN = """
server {{
    listen 127.0.0.1:{port};
    location / {{
        proxy_pass {origin};
        proxy_set_header X-Forwarded-For "$http_visitor, {node}";
        proxy_set_header CF-Connecting-IP $http_as_cloudflare;
        proxy_set_header Ali-Cdn-Real-Ip $http_as_aliyun;
    }}
}}"""


@pytest.fixture(scope="module")
def live(settings, server):
    with closing(Install(server.settings)) as install:
        yield install


@pytest.fixture(scope="module", params=["nginx", "caddy"])
def origin(request, live, server, tmp_path_factory):
    """A client of the example proxy."""
    folder, port = tmp_path_factory.mktemp(request.param), free_port()
    certificate, key = certify(folder)
    if request.param == "nginx":
        example = (EXAMPLES / "nginx.conf").read_text().replace("/etc/ssl/example.com", str(folder))
        run, example = nginx, example.replace("listen 443", f"listen 127.0.0.1:{port}")
    else:
        opening = f"\nhttps://127.0.0.1:{port} {{\n\ttls {certificate} {key}"
        run, example = caddy, (EXAMPLES / "Caddyfile").read_text().replace("\nexample.com {", opening)
    trusting = ssl.create_default_context(cafile=certificate)
    with (
        run(folder, example.replace(":8000", f":{server.port}"), port),
        httpx.Client(base_url=f"https://127.0.0.1:{port}/stats", verify=trusting, timeout=60) as http,
    ):
        yield http


@pytest.fixture(scope="module")
def cdn(origin, tmp_path_factory):
    port = free_port()
    stand_in = CDN.format(port=port, origin=origin.base_url, node=NODE)
    with (
        nginx(tmp_path_factory.mktemp("cdn"), stand_in, port),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"user-agent": CHROME}, timeout=60) as http,
    ):
        yield http


@pytest.fixture
def blog(live):
    """A site that leaves out one address, and takes no visitor ids."""
    yield live.save_site(
        Site(name=new_id(), hosts=("example.com",), cookieless=True, exclude_addresses=("198.51.100.7",))
    )
    live.save_cdn(True, 0)


def view(cdn, site, visitor, brand=None, **headers):
    headers |= {"visitor": visitor} | ({f"as-{brand}": visitor} if brand else {})
    return cdn.post("/hit", json={"site": site.id, "url": "https://example.com/"}, headers=headers)


def is_excluded(cdn, site, brand=None):
    return view(cdn, site, "198.51.100.7", brand).headers.get("x-footfall-refused") == "excluded_address"


def stored(live, site, count):
    sql = "SELECT ip, province FROM footfall.hits WHERE site = %s ORDER BY ALL"
    return eventually(lambda: len(found := rows(live, sql, site.id)) >= count and found)


@pytest.mark.parametrize("brand", ["cloudflare", "aliyun"])
def test_visitors_have_their_own_places_counts_and_rules(cdn, live, blog, brand):
    for visitor in (HENAN, GUANGDONG):
        view(cdn, blog, visitor, brand)
    assert is_excluded(cdn, blog, brand)
    assert stored(live, blog, 2) == [("202.102.224.0", "CN-HA"), ("202.96.128.0", "CN-GD")]
    eventually(
        lambda: report(live, blog, [("metrics", "visitors,ips")])["totals"] == {"visitors": 2, "ips": 2}
    )


def test_the_headers_can_be_turned_off_without_a_restart(cdn, live, blog):
    eventually(lambda: is_excluded(cdn, blog, "cloudflare"))
    live.save_cdn(False, 0)
    eventually(lambda: not is_excluded(cdn, blog, "cloudflare"))
    assert [ip for ip, _ in stored(live, blog, 1)] == ["162.158.0.0"]
    live.save_cdn(True, 0)
    eventually(lambda: is_excluded(cdn, blog, "cloudflare"))


def test_the_doctor_finds_a_cdn_without_a_header_and_one_hop_mends_it(cdn, live, blog):
    def findings():
        check, _ = doctor.CHECKS["proxy"]
        return [text for _, text in check(live) if blog.name in text]

    def found_after_more_visitors():
        view(cdn, blog, HENAN, **{"user-agent": f"{CHROME} {new_id()}"})
        return findings()

    [finding] = eventually(found_after_more_visitors)
    assert ("162.158.0.0" in finding, "Tag page" in finding) == (True, True)
    live.save_cdn(True, 1)
    assert findings() == []
    eventually(lambda: is_excluded(cdn, blog))
    view(cdn, blog, GUANGDONG)
    eventually(lambda: ("202.96.128.0", "CN-GD") in stored(live, blog, 1))


def test_without_a_cdn_the_proxy_names_its_peer_and_its_own_url(origin, live, blog):
    view(origin, blog, "", **{"user-agent": CHROME})
    assert stored(live, blog, 1) == [("127.0.0.0", "")]
    token = tokens.create(live, scopes=["manage"])[1]
    headers = {"authorization": f"Bearer {token}", "x-forwarded-host": "other.example"}
    shown = origin.get(f"api/v1/sites/{blog.id}", headers=headers | {"x-forwarded-proto": "http"}).json()
    assert f'src="{origin.base_url}tracker.js"' in shown["snippet"]
    assert [origin.get(path).status_code for path in ("healthz", "metrics")] == [200, 404]


def test_wrong_passwords_are_counted_by_the_node_whatever_it_says_of_the_visitor(cdn, live, blog):
    live.save_cdn(True, 1)
    guess, statuses = {"name": new_id(), "password": "wrong"}, []
    for number in range(throttle.PER_NAME_AND_ADDRESS + 1):
        claims = dict.fromkeys(("visitor", "as-cloudflare"), f"203.0.113.{number}")
        statuses.append(cdn.post("/api/v1/session", json=guess, headers=claims | {"x-footfall-csrf": "1"}))
    assert [answer.status_code for answer in statuses[-2:]] == [401, 429]


def test_the_rate_limit_lets_a_nodes_many_visitors_in_and_is_not_lifted_by_a_client_header(live, tmp_path):
    site = live.save_site(Site(name="Busy", hosts=("example.com",)))
    urls = {"redis_url": live.settings.redis_url, "clickhouse_url": live.settings.clickhouse_url}
    hits = [{"site": site.id, "url": "https://example.com/"}] * 10
    with (
        Server(tmp_path, command="collect", hits_per_address_minute=200, **urls) as collector,
        httpx.Client(base_url=collector.url, timeout=60) as http,
    ):

        def statuses(hops):
            visitors = [f"203.0.113.{number}" for number in range(60)]
            sent = [{"x-forwarded-for": hops.format(each), "cf-connecting-ip": each} for each in visitors]
            return {http.post("/hit", json=hits, headers=headers).status_code for headers in sent}

        assert statuses("{}, " + NODE) == {204}
        assert statuses("198.51.100.9") == {204, 429}
