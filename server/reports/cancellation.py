"""Stops the queries of a request whose reader has left."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import DatabaseError

from ..store.client import kill_marked
from .errors import Cancelled


class Cancellation:
    """Applies to the queries of the context that it is made in, and of threads that are given a copy."""

    def __init__(self) -> None:
        self.mark = secrets.token_hex(8)
        self.is_cancelled = self.is_querying = False
        _current.set(self)

    def cancel(self, client: Client) -> None:
        self.is_cancelled = True
        while self.is_querying:  # a query may not have reached ClickHouse yet
            kill_marked(client, self.mark, wait=False)
            time.sleep(0.1)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


@contextmanager
def cancellable() -> Iterator[dict[str, str]]:
    """Gives the settings for one query. Raises Cancelled if the reader has left, or leaves meanwhile."""
    cancellation = _current.get()
    if cancellation is None:
        yield {}
        return
    cancellation.is_querying = True
    try:
        if cancellation.is_cancelled:
            raise Cancelled
        yield {"log_comment": cancellation.mark}
    except DatabaseError as error:
        if cancellation.is_cancelled:
            raise Cancelled from error
        raise
    finally:
        cancellation.is_querying = False
