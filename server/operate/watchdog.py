"""Says so when a server stops answering under a command, which would otherwise hang in silence."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event, Thread

from clickhouse_connect.driver.exceptions import ClickHouseError
from redis import RedisError

from ..buffer.connect import connect as connect_redis
from ..data_folder import TITLES, ServerName
from ..settings import Settings
from ..store.client import connect as connect_clickhouse
from ..waiting import waiting_for

PROBE_SECONDS = 2


@contextmanager
def watched(settings: Settings, *servers: ServerName) -> Iterator[None]:
    """Watches these servers, or by default both."""
    done = Event()
    try:
        for server in servers or TITLES:
            Thread(target=_watch, args=[settings, server, done], daemon=True).start()
        yield
    finally:
        done.set()


def _watch(settings: Settings, server: ServerName, done: Event) -> None:
    """An error is left to the command, which gets it too."""
    while not done.wait(PROBE_SECONDS):
        with (
            waiting_for(lambda: f"{TITLES[server]}, which does not answer. It may be frozen or overloaded."),
            suppress(RedisError, ClickHouseError),
        ):
            _PROBES[server](settings)


def _ask_redis(settings: Settings) -> None:
    with closing(connect_redis(settings.redis_url)) as redis:
        redis.ping()


def _ask_clickhouse(settings: Settings) -> None:
    connect_clickhouse(settings.clickhouse_url).close()  # connecting runs a query


_PROBES: dict[ServerName, Callable[[Settings], None]] = {"redis": _ask_redis, "clickhouse": _ask_clickhouse}
