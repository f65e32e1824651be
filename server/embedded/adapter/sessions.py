"""Named sessions, as far as loaders rely on them: one query at a time, and none after the end."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock

from .errors import Code, QueryError

_IDLE_SECONDS = 3600


class Sessions:
    def __init__(self) -> None:
        self._lock = Lock()
        self._idle_since: dict[str, float] = {}
        self._busy: set[str] = set()

    @contextmanager
    def entered(self, fields: Mapping[str, str]) -> Iterator[None]:
        """For the request with these parameters."""
        if not (id := fields.get("session_id")):
            yield
            return
        with self._lock:
            if id in self._busy:
                raise QueryError.of(Code.SESSION_IS_LOCKED, "The session is locked by a concurrent client")
            if self._idle_since.pop(id, None) is None and fields.get("session_check") == "1":
                raise QueryError.of(Code.SESSION_NOT_FOUND, "The session was not found")
            self._busy.add(id)
        try:
            yield
        finally:
            with self._lock:
                self._busy.remove(id)
                now, idle = time.monotonic(), self._idle_since
                while idle and now - idle[oldest := next(iter(idle))] > _IDLE_SECONDS:
                    del idle[oldest]
                if fields.get("close_session") != "1":
                    idle[id] = now
