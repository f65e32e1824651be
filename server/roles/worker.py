"""An HTTP worker: `python -m footfall.roles.worker SOCKET_FD ROLE…`, where a role is `collect` or `web`."""

import gc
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
from ..collect import backends, scripts
from ..collect.browsers import Browsers
from ..collect.collector import Collector
from ..collect.express import ExpressProtocol
from ..collect.protocol import LimitedProtocol
from ..install import Install
from ..settings import Settings
from . import start_logging

MAX_CONNECTIONS = 20_000
SHUTDOWN_SECONDS = 5


def application(install: Install, roles: Collection[str]) -> tuple[Router, Any]:
    """The routes of these roles, and the HTTP protocol to serve them with."""

    def may_write(token: str, site_id: str) -> bool:
        try:
            return accounts.token_may(install, token, site_id, "write")
        except ClickHouseError as error:
            raise ConnectionError from error

    routes: list[BaseRoute] = []
    protocol: Any = LimitedProtocol
    running: AbstractAsyncContextManager[None] = nullcontext()
    if "collect" in roles:
        collector = Collector(install.settings)
        browsers = Browsers(collector)
        protocol = partial(ExpressProtocol, browsers.take)
        routes += [*browsers.routes(), *scripts.routes(), *backends.routes(collector, may_write)]
        running = collector.running()
    routes += monitor.routes(install)
    if "web" in roles:
        routes += web.routes(install)
    return Router(routes, redirect_slashes=False, lifespan=lambda _: running), protocol


def main(socket_fd: str, *roles: str) -> None:
    start_logging()
    app, protocol = application(Install(Settings.from_environment()), roles)
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http=protocol,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,  # it would record addresses
        proxy_headers=False,  # it does not check them; `collect.address` does
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    gc.freeze()
    gc.set_threshold(50_000)  # requests leave few cycles, and each collection stalls every waiting hit
    uvicorn.Server(config).run([socket.socket(fileno=int(socket_fd))])


if __name__ == "__main__":
    main(*sys.argv[1:])
