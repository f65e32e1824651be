"""External servers: which are accepted, what is warned of, and passwords with TLS."""

from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from clickhouse_connect.driver.exceptions import OperationalError
from msgspec.structs import replace
from redis import AuthenticationError, RedisError

from footfall.buffer.connect import connect
from footfall.install import Install
from footfall.operate import servers
from tests.operate.acting import paths, views
from tests.operate.nginx import certify, listening, nginx
from tests.serving import CHROME, Server, eventually, free_port

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")


@pytest.fixture
def redis_server(_spare, tmp_path):
    """Starts the program that the embedded Redis runs, with other options."""

    @contextmanager
    def redis_server(*options, port):
        program = _spare.redis.info()["executable"]
        with listening([program, "--bind", "127.0.0.1", "--dir", tmp_path, "--save", "", *options], port):
            yield

    return redis_server


@pytest.mark.parametrize(
    ("server", "version", "oldest", "accepted"),
    [
        ("Redis", "6.2.14", servers.OLDEST_REDIS, False),
        ("Redis", "7.0.0", servers.OLDEST_REDIS, True),
        ("Redis", "10.0.1", servers.OLDEST_REDIS, True),
        ("ClickHouse", "18.16.1", servers.OLDEST_CLICKHOUSE, False),
        ("ClickHouse", "25.3.6.10034.altinitystable", servers.OLDEST_CLICKHOUSE, False),
        ("ClickHouse", "26.10.1.3832", servers.OLDEST_CLICKHOUSE, True),
    ],
)
def test_versions_are_compared_as_numbers(server, version, oldest, accepted):
    if accepted:
        assert servers.require(server, version, oldest) is None
    else:
        with pytest.raises(ValueError, match=f"{server} {version} is too old"):
            servers.require(server, version, oldest)


@pytest.mark.parametrize("oldest", ["OLDEST_REDIS", "OLDEST_CLICKHOUSE"])
def test_the_embedded_servers_pass_until_they_are_too_old(empty, monkeypatch, oldest):
    assert servers.check(empty) == []
    monkeypatch.setattr(servers, oldest, (999, 1))
    with pytest.raises(ValueError, match=r"Footfall needs 999\.1 or newer"):
        servers.check(empty)


def test_a_cluster_that_does_not_exist_is_refused(empty):
    with pytest.raises(ValueError, match="no cluster named typo"):
        servers.check_clickhouse(empty.clickhouse, "typo")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "Set `appendonly yes`"),
        (("--appendonly", "yes"), "Set `appendfsync always`"),
        ((*DURABLE, "--no-appendfsync-on-rewrite", "yes"), "`no-appendfsync-on-rewrite no`"),
        ((*DURABLE, "--maxmemory-policy", "allkeys-lru"), "is allkeys-lru"),
        ((*DURABLE, "--rename-command", "CONFIG", ""), "does not say how often it syncs"),
        ((*DURABLE, "--rename-command", "INFO", ""), "may not ask how Redis is set up"),
    ],
)
def test_a_redis_that_could_lose_hits_is_warned_of(redis_server, options, said):
    port = free_port()
    with (
        redis_server("--port", str(port), *options, port=port),
        connect(f"redis://127.0.0.1:{port}") as redis,
    ):
        (warning,) = servers.check_redis(redis)
    assert said in warning


def test_hits_flow_through_servers_with_passwords_and_tls(empty, site, redis_server, tmp_path):
    certificate, key = certify(tmp_path)
    redis_port, clickhouse_port, engine = free_port(), free_port(), urlsplit(empty.settings.clickhouse_url)
    tls = f"--port 0 --tls-port {redis_port} --tls-auth-clients no --requirepass p@ss/word".split()
    front = f"""server {{
        listen 127.0.0.1:{clickhouse_port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
        client_max_body_size 0;
        location / {{ proxy_pass http://127.0.0.1:{engine.port}; proxy_http_version 1.1; }}
    }}"""
    untrusting = {
        "redis_url": f"rediss://:p%40ss%2Fword@127.0.0.1:{redis_port}/0",
        "clickhouse_url": f"https://{engine.username}:{engine.password}@127.0.0.1:{clickhouse_port}",
    }
    analyst = urlsplit(empty.settings.analyst_url).password
    urls = {
        "analyst_url": f"https://analyst:{analyst}@127.0.0.1:{clickhouse_port}?ca_cert={certificate}",
        "redis_url": f"{untrusting['redis_url']}?ssl_ca_certs={certificate}",
        "clickhouse_url": f"{untrusting['clickhouse_url']}?ca_cert={certificate}",
    }
    with (
        redis_server(*tls, "--tls-cert-file", certificate, "--tls-key-file", key, *DURABLE, port=redis_port),
        nginx(tmp_path, front, clickhouse_port),
    ):
        with closing(Install(replace(empty.settings, **untrusting))) as install:
            with pytest.raises(RedisError, match="CERTIFICATE_VERIFY_FAILED"):
                install.redis.ping()
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                install.clickhouse.ping()
        with connect(urls["redis_url"].replace("word", "")) as redis, pytest.raises(AuthenticationError):
            redis.ping()

        with Server(tmp_path, **urls) as server:
            hit, headers = views("/secure", site=site.id), {"user-agent": CHROME}
            assert httpx.post(f"{server.url}/hit", json=hit, headers=headers).status_code == 204
            assert eventually(lambda: paths(empty)) == ["/secure"]
            assert "/secure" in server.run("sql", "SELECT path FROM hits")
            server.run("backup", str(tmp_path / "backup.zip"))
        assert "p%40ss" not in server.output()
