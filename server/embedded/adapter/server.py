"""ClickHouse's HTTP interface, with a thread for each connection because every call into chdb blocks."""

import os
from contextlib import suppress
from email.message import Message
from hmac import compare_digest
from http.client import HTTPException, parse_headers
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote

from ..login import ANALYST, DATABASE, HOST, OWNER, Login
from . import codecs
from .engine import Engine
from .errors import Code, QueryError
from .request import PIECE_BYTES, Body, credentials, fields_of, read_request
from .response import Response
from .sessions import Sessions

# ClickHouse's own limit. The standard library's HTTP server and httptools stop at 64 KiB.
LONGEST_URL = 1 << 20
SESSION_SILENCE_SECONDS = 5


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, engine: Engine, login: Login) -> None:
        self.engine = engine
        self.sessions = Sessions()
        self.passwords = {OWNER: login.password, ANALYST: login.analyst_password}
        super().__init__((HOST, login.port), Connection)


class Connection(StreamRequestHandler):
    server: Server
    disable_nagle_algorithm = True
    timeout = 300

    def handle(self) -> None:
        with suppress(OSError):  # the client left, or fell silent
            while self.rfile.peek(1) and self._answer():  # type: ignore[attr-defined]
                self.connection.settimeout(self.timeout)

    def _answer(self) -> bool:
        """Answer one request, and say whether another may follow."""
        response = Response(self.connection)
        try:
            target, version, headers = self._read_head()
            body = Body(self.rfile, headers)
        except QueryError as error:
            response.reusable = False
            response.fail(error)
            return False
        response.chunked = version == "HTTP/1.1"
        response.reusable = response.chunked and headers.get("Connection", "").lower() != "close"
        if headers.get("Expect", "").lower() == "100-continue":
            self.connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            self._respond(target, headers, body, response)
        except QueryError as error:
            # Most clients send their whole body before they read an answer.
            with suppress(QueryError):
                while body.read(PIECE_BYTES):
                    pass
            response.reusable &= body.finished
            response.fail(error)
        return response.reusable and body.finished

    def _read_head(self) -> tuple[str, str, Message]:
        line = self.rfile.readline(LONGEST_URL).decode("latin-1")
        try:
            method, target, version = line.rstrip("\r\n").split(" ")
            headers = parse_headers(self.rfile)
        except ValueError, HTTPException:
            raise QueryError.of(Code.BAD_ARGUMENTS, "The request's head is malformed or too long") from None
        if method not in ("GET", "POST"):
            raise QueryError.of(Code.NOT_IMPLEMENTED, "The method must be GET or POST")
        return target, version, headers

    def _respond(self, target: str, headers: Message, body: Body, response: Response) -> None:
        path, _, query_string = target.partition("?")
        fields = fields_of(query_string)
        if path.endswith("/ping") or (body.finished and "query" not in fields):
            response.write(b"Ok.\n")
            response.finish()
            return

        user, password = credentials(fields, headers)
        expected = self.server.passwords.get(user)
        if not expected or not compare_digest(password.encode(errors="replace"), expected.encode()):
            raise QueryError.of(Code.AUTHENTICATION_FAILED, "Authentication failed: wrong user or password")

        # Clients take a URL's path for the database, but curl passes it on.
        database = path.strip("/") or (DATABASE if user == ANALYST else "")
        request = read_request(fields, headers, body, database)
        if request.settings.get("enable_http_compression", "1").lower() in ("1", "true"):
            response.coding = codecs.choose(headers.get("Accept-Encoding", ""))
        response.headers["X-ClickHouse-Query-Id"] = quote(fields.get("query_id") or os.urandom(16).hex())
        response.headers["X-ClickHouse-Timezone"] = self.server.engine.timezone
        if (
            "session_check" in fields
        ):  # a loader that is frozen in mid-insert holds up the one that follows it
            self.connection.settimeout(SESSION_SILENCE_SECONDS)
        with self.server.sessions.entered({} if user == ANALYST else fields):
            result = self.server.engine.run(request, response, as_analyst=user == ANALYST)
        response.finish(result)
