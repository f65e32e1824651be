"""A private Redis and ClickHouse, for an install that was given no servers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..settings import Settings

START_SECONDS = 300  # a long backlog, or many parts, take a while to load


class ServiceError(Exception):
    """The embedded Redis or ClickHouse could not be started."""


@contextmanager
def services(
    settings: Settings, seconds: float = START_SECONDS, failures: dict[str, ServiceError] | None = None
) -> Iterator[Settings]:
    """The settings with every URL filled in, by servers that run while any process is inside this block.

    A server that does not answer in time raises ServiceError. Given `failures`, the error is put there
    instead, under the server's name, and the other server can be used.
    """
    # The keepers and the engine import this package too, and stay in memory.
    from .startup import started

    with started(settings, seconds, failures) as running:
        yield running
