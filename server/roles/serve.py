"""Runs a set of roles on this machine until a signal stops it."""

import logging
import os
import resource
import socket
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from threading import Event

from clickhouse_connect.driver.exceptions import OperationalError
from redis import ConnectionError as RedisConnectionError
from redis import TimeoutError as RedisTimeoutError

from ..accounts import setup_code
from ..app import prepare
from ..collect.address import Proxies
from ..collect.location import Locator
from ..embedded import services
from ..install import Install
from ..operate.servers import check_clickhouse, check_redis
from ..settings import Settings
from ..supervise import Child, supervised
from . import start_logging, stop_on_signals

log = logging.getLogger(__name__)


def serve(
    settings: Settings, roles: Collection[str], host: str, port: int, workers: int, say: Callable[[str], None]
) -> None:
    start_logging()
    stopping = stop_on_signals()
    Proxies(settings.trusted_proxies), Locator(settings.geo_database)  # a worker would fail on these for ever
    _allow_many_connections()
    http_roles = [role for role in ("collect", "web") if role in roles]
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port)) if http_roles else None
        settings = stack.enter_context(services(settings))
        install = stack.enter_context(closing(Install(settings)))

        def child(name: str, module: str, *arguments: object, fds: Collection[int] = ()) -> Child:
            argv = [sys.executable, "-P", "-m", f"{__package__}.{module}", *map(str, arguments)]
            return Child(name, argv, os.environ | settings.environment(), list(fds))

        loading = stack.enter_context(ExitStack())  # ends after the workers, to load their last hits
        if listener:
            fd = listener.fileno()
            worker = child("worker", "worker", fd, *http_roles, fds=[fd])
            stack.enter_context(supervised(*[worker] * workers))
        if not _prepare(install, roles, stopping):  # collectors are already at work
            return
        if "load" in roles:
            loading.enter_context(supervised(child("loader", "loader")))
        if listener:
            url = settings.public_url.rstrip("/") or _url(listener)
            lines = [f"Footfall is serving on {url}"]
            if "web" in roles and (code := setup_code(install)):
                lines.append(f"Create the first account with this one-time link: {url}/setup#{code}")
            say("\n".join(lines))  # at once, for whoever waits for the first line
        else:
            say("Footfall is loading hits")
        stopping.wait()


def _prepare(install: Install, roles: Collection[str], stopping: Event) -> bool:
    told = False
    while not stopping.is_set():
        try:
            warnings = check_redis(install.redis)
            if set(roles) != {"collect"}:
                check_clickhouse(install.clickhouse, install.settings.clickhouse_cluster)
                prepare(install)
            for warning in warnings:
                log.warning(warning)
            return True
        except (OperationalError, RedisConnectionError, RedisTimeoutError) as error:
            if not told:
                log.warning("Waiting for Redis and ClickHouse: %s", str(error)[:300])
            told = True
            stopping.wait(1)
    return False


def _listen(host: str, port: int) -> socket.socket:
    if ":" in host:
        return socket.create_server((host, port), family=socket.AF_INET6, dualstack_ipv6=True, backlog=2048)
    return socket.create_server((host, port), backlog=2048)


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS grants less than the hard limit that it reports
        wanted = 65536 if hard == resource.RLIM_INFINITY else min(65536, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
