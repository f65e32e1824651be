"""Runs a set of roles on this machine until a signal stops it."""

import logging
import os
import resource
import socket
import sys
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from threading import Thread

from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError
from redis import RedisError
from redis.exceptions import NoPermissionError

from ..accounts import setup_code
from ..app import prepare
from ..collect.address import Proxies
from ..collect.location import open_locator
from ..embedded import services
from ..install import Install
from ..operate.advice import is_out_of_memory, remedy
from ..operate.servers import check_clickhouse, check_redis
from ..operate.watchdog import watched
from ..settings import Settings
from ..supervise import Child, supervised
from . import start_logging, until_signalled, upkeep

log = logging.getLogger(__name__)


def serve(
    settings: Settings, roles: Collection[str], host: str, port: int, workers: int, say: Callable[[str], None]
) -> None:
    start_logging()
    Proxies(settings.trusted_proxies), open_locator(settings)  # a worker would fail on these for ever
    _allow_many_connections()
    http_roles = [role for role in ("collect", "web") if role in roles]
    with until_signalled(), ExitStack() as stack:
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
        _prepare(install, roles)  # collectors are already at work
        if "load" in roles:
            loading.enter_context(supervised(child("loader", "loader")))
            for chore in (upkeep.free_space, upkeep.merge_visits):
                Thread(target=chore, args=[install], daemon=True).start()
        if listener:
            url = settings.public_url.rstrip("/") or _url(listener)
            lines = [f"Footfall is serving on {url}"]
            if "web" in roles and (code := setup_code(install)):
                lines.append(f"Create the first account with this one-time link: {url}/setup#{code}")
            say("\n".join(lines))  # at once, for whoever waits for the first line
        else:
            say("Footfall is loading hits")
        upkeep.report_disk(settings)


def _prepare(install: Install, roles: Collection[str]) -> None:
    settings, needs_clickhouse, told = install.settings, set(roles) != {"collect"}, False
    with watched(settings) if needs_clickhouse else watched(settings, "redis"):
        while True:
            try:
                warnings = check_redis(install.redis)
                if needs_clickhouse:
                    check_clickhouse(install.clickhouse, settings.clickhouse_cluster)
                    prepare(install)
                break
            except (RedisError, ClickHouseError) as error:
                if not _may_pass(error):
                    raise
                if not told:
                    log.warning("Waiting for Redis and ClickHouse: %.300s %s", error, remedy(error, settings))
                told = True
                time.sleep(1)
    for warning in warnings:
        log.warning(warning)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, RedisError):
        return not isinstance(error, NoPermissionError)
    return isinstance(error, OperationalError) or is_out_of_memory(error)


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
