"""Tells the operator what a command is waiting for, once that has taken a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Timer

QUIET_SECONDS = 3


@contextmanager
def waiting_for(what: Callable[[], str]) -> Iterator[None]:
    def say() -> None:
        with suppress(OSError):  # it may lead to a full disk
            print(f"Waiting for {what()}", file=sys.stderr, flush=True)

    timer = Timer(QUIET_SECONDS, say)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
