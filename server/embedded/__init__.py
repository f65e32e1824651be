"""A private Redis and ClickHouse, for an install that was given no servers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..settings import Settings


class ServiceError(Exception):
    """The embedded Redis or ClickHouse could not be started."""


@contextmanager
def services(settings: "Settings") -> Iterator["Settings"]:
    """The settings with every URL filled in, by servers that run while any process is inside this block."""
    # The keepers and the engine import this package too, and stay in memory.
    from .startup import started

    with started(settings) as running:
        yield running
