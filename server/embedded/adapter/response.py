"""An answer, written as ClickHouse writes it."""

import json
import secrets
import socket
from http import HTTPStatus
from typing import Any

from .codecs import Encoder
from .errors import QueryError

# An answer shorter than this is sent whole, so its status and its summary are final.
HELD_BYTES = 1 << 20


class Response:
    def __init__(self, client: socket.socket) -> None:
        self.client = client
        self.headers = {"Content-Type": "text/plain; charset=UTF-8"}
        self.chunked = True
        self.reusable = True
        self.coding: str | None = None
        self._encoder: Encoder | None = None
        self._held = bytearray()
        self._tag = ""

    def describe(self, format: str, content_type: str) -> None:
        self.headers |= {"X-ClickHouse-Format": format, "Content-Type": content_type}

    def write(self, data: bytes) -> None:
        self._held += data
        if len(self._held) < HELD_BYTES:
            return
        if not self._tag:
            self._tag = self.headers["X-ClickHouse-Exception-Tag"] = secrets.token_hex(8)
            if self.chunked:
                self.headers["Transfer-Encoding"] = "chunked"
            self._choose_encoder()
            self.client.sendall(self._head(HTTPStatus.OK))
        self._send_chunk(last=False)

    def finish(self, result: Any = None) -> None:
        if self._tag:
            self._send_chunk(last=True)
            if self.chunked:
                self.client.sendall(b"0\r\n\r\n")
            return
        if result is not None:
            self.headers["X-ClickHouse-Summary"] = _summary(result)
        if self._held:
            self._choose_encoder()
        self._send_whole(HTTPStatus.OK, self._take(last=True))

    def fail(self, error: QueryError) -> None:
        message = f"{error}\n".encode(errors="replace")
        if self._tag:
            # Too late for a status: the error ends the data, and the missing last chunk marks it as broken.
            tag = self._tag.encode()
            frame = b"\r\n__exception__\r\n%b\r\n%b%d %b\r\n__exception__\r\n"
            self._held += frame % (tag, message, len(message), tag)
            self._send_chunk(last=True)
            self.reusable = False
            return
        self.headers["Content-Type"] = "text/plain; charset=UTF-8"
        self.headers["X-ClickHouse-Exception-Code"] = str(error.code)
        self._send_whole(error.status, message)

    def _choose_encoder(self) -> None:
        if self.coding:
            self.headers["Content-Encoding"] = self.coding
            self._encoder = Encoder(self.coding)

    def _take(self, *, last: bool) -> bytes:
        data = bytes(self._held)
        self._held.clear()
        return self._encoder.encode(data, last=last) if self._encoder else data

    def _send_chunk(self, *, last: bool) -> None:
        if data := self._take(last=last):
            self.client.sendall(b"%x\r\n%b\r\n" % (len(data), data) if self.chunked else data)

    def _send_whole(self, status: HTTPStatus, body: bytes) -> None:
        self.headers["Content-Length"] = str(len(body))
        self.client.sendall(self._head(status) + body)

    def _head(self, status: HTTPStatus) -> bytes:
        headers = self.headers | {"Connection": "keep-alive" if self.reusable else "close"}
        lines = [f"HTTP/1.1 {status.value} {status.phrase}", *map(": ".join, headers.items())]
        return "\r\n".join([*lines, "", ""]).encode()


def _summary(result: Any) -> str:
    figures = {
        "read_rows": result.storage_rows_read(),
        "read_bytes": result.storage_bytes_read(),
        "written_rows": result.rows_written(),
        "written_bytes": result.bytes_written(),
        "result_rows": result.rows_read(),
        "result_bytes": result.bytes_read(),
        "elapsed_ns": round(result.elapsed() * 1e9),
    }
    return json.dumps({name: str(figure) for name, figure in figures.items()}, separators=(",", ":"))
