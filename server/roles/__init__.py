"""The long-running processes, and what supervises them."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for chatty in ("clickhouse_connect", "urllib3"):  # they repeat what the error that they raise says
        logging.getLogger(chatty).setLevel(logging.CRITICAL)


def stop_on_signals() -> Event:
    stopping = Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    return stopping


@contextmanager
def until_signalled() -> Iterator[None]:
    """The first signal leaves the block, whatever it waits for. Later ones let it finish leaving."""

    def interrupt(*_: object) -> None:
        stop_on_signals()
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        for number in _STOP_SIGNALS:
            signal.signal(number, interrupt)
        yield
