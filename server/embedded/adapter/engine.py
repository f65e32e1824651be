"""The chdb engine, and one request's session on it."""

import os
import re
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from chdb import _chdb

from . import analyst
from .configuration import write_configuration
from .errors import Code, QueryError
from .recovery import forget_uncommitted_inserts
from .request import PIECE_BYTES, Request, whole
from .rollback import CHECK_SECONDS, Checkpoint
from .statement import Insert, redirections, split_insert

CONCURRENT_READS = 256
STOP_SECONDS = 5


class Output(Protocol):
    client: socket.socket

    def describe(self, format: str, content_type: str) -> None: ...

    def write(self, data: bytes) -> None: ...


class Engine:
    """Owns the working directory, whose absolute path need not survive chdb's connection string."""

    def __init__(self, memory_mb: int, analyst_memory_mb: int) -> None:
        write_configuration(memory_mb << 20)
        forget_uncommitted_inserts(Path("data"))
        self._checkpoint = Checkpoint(self._ask)
        self._database = _chdb.open("data?config-file=config.xml")
        self._readers = ThreadPoolExecutor(CONCURRENT_READS)
        self._analysts = threading.Semaphore(analyst.CONCURRENT_QUERIES)
        self._sessions: set[Any] = set()
        self._content_type = cache(self._look_up_content_type)
        for statement in analyst.set_up(self._ask(analyst.FIXED_SETTINGS).split(), analyst_memory_mb):
            self._ask(statement)
        self.timezone = self._ask("SELECT timezone()").strip()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *_: object) -> None:
        self._ask("SYSTEM STOP MERGES")  # the engine removes their sources when it stops
        self._checkpoint.advance()
        deadline = time.monotonic() + STOP_SECONDS
        self._database.close()  # refuses new sessions; the engine stops with its last one
        while self._sessions and time.monotonic() < deadline:
            for session in self._sessions.copy():
                session.interrupt()
            time.sleep(0.02)

    def watch_merges(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            with suppress(RuntimeError):  # the engine is short of memory just now, or stopping
                self._checkpoint.advance()

    def run(self, request: Request, output: Output, *, as_analyst: bool) -> Any:
        """Run one statement, writing what it answers. The result holds only its statistics."""
        try:
            with self._session(request, as_analyst) as session:
                if not as_analyst and (insert := split_insert(request.sql)):
                    try:
                        return _insert(session, insert, request.rest)
                    finally:  # a failed one may have stored some parts, which the loader will look at
                        self._checkpoint.advance()
                sql = whole(request.sql, request.rest)
                kind = _kind(session, sql)
                if kind == "READ_ONLY":
                    return self._read(session, sql, request, output, as_analyst)
                if not as_analyst:
                    result = session.query(sql, request.default_format, params=request.parameters)
                    self._checkpoint.advance()
                    output.write(result.bytes())
                    return result
                if kind == "UNKNOWN":
                    _check_syntax(session, sql)
                raise QueryError.of(Code.READONLY, "This login is read-only: send one query that only reads")
        except (RuntimeError, UnicodeDecodeError) as error:
            raise QueryError.from_engine(error) from error

    @contextmanager
    def _session(self, request: Request, as_analyst: bool) -> Iterator[Any]:
        """A session costs far less than a query, and a new one can hold nothing from an earlier request."""
        with ExitStack() as stack:
            if as_analyst:
                if not self._analysts.acquire(timeout=analyst.QUEUE_SECONDS):
                    raise QueryError.of(Code.TOO_MANY_SIMULTANEOUS_QUERIES, "Too many analysts' queries run")
                stack.callback(self._analysts.release)
            session = stack.enter_context(closing(self._database.connect("implicit_select=0")))
            self._sessions.add(session)
            stack.callback(self._sessions.discard, session)
            if request.database:
                session.query(f"USE {_quote(request.database, '`')}")
            settings = dict(request.settings)
            if as_analyst:
                session.query(analyst.BEGIN_SESSION)
                # The query is read-only in any case, but a read-only session could not start it.
                settings.pop("readonly", None)
            if settings:
                pairs = (f"{_quote(name, '`')} = {_quote(value)}" for name, value in settings.items())
                session.query("SET " + ", ".join(pairs))
            yield session

    def _read(self, session: Any, sql: bytes, request: Request, output: Output, as_analyst: bool) -> Any:
        """Have the engine write into a pipe. chdb's own streaming repeats a format's header."""
        reader, writer = os.pipe()
        with os.fdopen(reader, "rb", buffering=0) as pipe, ExitStack() as writing:
            writing.callback(os.close, writer)
            sql, named_format = _redirect(session, sql, f"/dev/fd/{writer}")
            format = named_format or request.default_format
            output.describe(format, self._content_type(format))

            def query(cleanup: Callable[[], None]) -> Any:
                try:
                    prefix = analyst.QUERY_PREFIX if as_analyst else b""
                    return session.query(prefix + sql, format, params=request.parameters)
                finally:
                    cleanup()

            running = self._readers.submit(query, writing.pop_all().close)
            try:
                for piece in _while_connected(reader, output.client):
                    output.write(piece)
            except BaseException:
                # An interrupt is lost on a query that has not begun, and one that waits to write ignores it.
                while not running.done():
                    session.interrupt()
                    if select.select([pipe], [], [], 0.05)[0]:
                        pipe.read(PIECE_BYTES)
                raise
            return running.result()

    def _look_up_content_type(self, format: str) -> str:
        found = self._ask(
            "SELECT content_type FROM system.formats "
            f"WHERE is_output AND lower(name) = lower({_quote(format)})"
        )
        if not found:
            raise QueryError.of(Code.UNKNOWN_FORMAT, f"Unknown output format {format}")
        return found.splitlines()[0]

    def _ask(self, sql: str) -> str:
        with closing(self._database.connect()) as session:
            return session.query(sql, "TSVRaw").data()


def _insert(session: Any, insert: Insert, rest: Iterator[bytes]) -> Any:
    stream = session.send_insert(insert.statement, insert.format)
    try:
        session.insert_append(stream, insert.rows)
        for piece in rest:
            session.insert_append(stream, piece)
    except BaseException:
        session.insert_cancel(stream)
        raise
    return session.insert_done(stream)


def _kind(session: Any, sql: bytes) -> str:
    found = session.classify_query(sql)
    if found["statement_count"] > 1:
        raise QueryError.of(Code.SYNTAX_ERROR, "Multi-statements are not allowed")
    return str(found["query_class"].name)


def _check_syntax(session: Any, sql: bytes) -> None:
    """Have the parser say what is wrong with a statement, without running it."""
    try:
        session.query(f"SELECT formatQuery({_quote(sql.decode(errors='replace'))}) FORMAT Null")
    except RuntimeError as error:
        message = re.sub(r": In scope SELECT formatQuery\(.*\)(?=\. \()", "", str(error), flags=re.DOTALL)
        raise RuntimeError(message) from None


def _redirect(session: Any, sql: bytes, path: str) -> tuple[bytes, str | None]:
    """The query with its output sent to the path, and the format that it names."""
    for redirected, format in redirections(sql, path):
        if _kind(session, redirected) == "CONTROL":
            return redirected, format
    _check_syntax(session, sql)  # it also fails if that was for want of memory
    raise QueryError.of(Code.NOT_IMPLEMENTED, "The embedded ClickHouse cannot stream this statement")


def _while_connected(pipe: int, client: socket.socket) -> Iterator[bytes]:
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    poll.register(client, select.POLLIN)
    while True:
        ready = dict(poll.poll())
        if client.fileno() in ready:
            if not client.recv(1, socket.MSG_PEEK):
                raise ConnectionAbortedError
            poll.unregister(client)  # its next request, sent early
        if pipe in ready:
            if not (piece := os.read(pipe, 1 << 16)):
                return
            yield piece


def _quote(text: str, mark: str = "'") -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
