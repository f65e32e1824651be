"""An HTTP worker: `python -m footfall.roles.worker SOCKET_FD ROLE…`, where a role is `collect` or `web`."""

import socket
import sys
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any

import uvicorn
from clickhouse_connect.driver.exceptions import ClickHouseError
from starlette.routing import BaseRoute, Router

from .. import accounts, monitor, web
from ..collect import backends, browsers, domain, scripts
from ..collect.collector import Collector
from ..collect.protocol import LimitedProtocol, LongRequests
from ..install import Install
from ..process import tune
from ..settings import Settings
from . import start_logging

MAX_CONNECTIONS = 20_000
SHUTDOWN_SECONDS = 5
_CONNECTION_BYTES = 4096


def application(install: Install, roles: Collection[str]) -> Router:
    def may_write(token: str, site_id: str) -> bool:
        try:
            return accounts.token_may(install, token, site_id, "write")
        except ClickHouseError as error:
            raise ConnectionError from error

    routes: list[BaseRoute] = []
    running: AbstractAsyncContextManager[None] = nullcontext()
    if "collect" in roles:
        collector = Collector(install.settings)
        routes += [*browsers.routes(collector), *domain.routes(collector), *scripts.routes()]
        routes += backends.routes(collector, may_write, install.budget.requests)
        running = collector.running()
    routes += monitor.routes(install)
    if "web" in roles:
        routes += web.routes(install)
    return Router(routes, redirect_slashes=False, lifespan=lambda _: running)


def main(socket_fd: str, *roles: str) -> None:
    start_logging()
    install = Install(Settings.from_environment())
    protocol: Any = partial(LimitedProtocol, LongRequests(install.budget.requests))
    config = uvicorn.Config(
        application(install, roles),
        loop="uvloop",
        http=protocol,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,  # it would record addresses
        proxy_headers=False,  # it does not check them; `collect.address` does
        server_header=False,
        limit_concurrency=min(install.budget.requests // _CONNECTION_BYTES, MAX_CONNECTIONS),
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    tune(install.budget)
    uvicorn.Server(config).run([socket.socket(fileno=int(socket_fd))])


if __name__ == "__main__":
    main(*sys.argv[1:])
