"""The long-running processes, and what supervises them."""

import logging
import signal
from threading import Event


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for chatty in ("clickhouse_connect", "urllib3"):  # they repeat what the error that they raise says
        logging.getLogger(chatty).setLevel(logging.CRITICAL)


def stop_on_signals() -> Event:
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    return stopping
