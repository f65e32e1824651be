"""HTTP's content codings. Each library is imported when a client first asks for it."""

import io
from collections.abc import Callable
from typing import IO, Any

from .errors import Code, QueryError


def _zstd(file: Any, mode: Any) -> Any:
    from compression import zstd

    return zstd.ZstdFile(file, mode)


def _lz4(file: Any, mode: str) -> Any:
    import lz4.frame  # type: ignore[import-untyped]

    return lz4.frame.LZ4FrameFile(file, mode)


def _gzip(file: Any, mode: str) -> Any:
    import gzip

    return gzip.GzipFile(filename="", fileobj=file, mode=mode, compresslevel=1)


# In order of preference.
_CODINGS: dict[str, Callable[[Any, str], IO[bytes]]] = {"zstd": _zstd, "lz4": _lz4, "gzip": _gzip}


def choose(accept_encoding: str) -> str | None:
    accepted = {part.partition(";")[0].strip() for part in accept_encoding.lower().split(",")}
    return next((name for name in _CODINGS if name in accepted), None)


def decoding(body: IO[bytes], coding: str) -> IO[bytes]:
    if coding in ("", "identity"):
        return body
    if coding not in _CODINGS:
        raise QueryError.of(Code.NOT_IMPLEMENTED, f"Content-Encoding must be one of {', '.join(_CODINGS)}")
    return _CODINGS[coding](body, "rb")


class Encoder:
    """Compresses a stream piece by piece."""

    def __init__(self, coding: str) -> None:
        self._output = io.BytesIO()
        self._file = _CODINGS[coding](self._output, "wb")

    def encode(self, data: bytes, *, last: bool) -> bytes:
        self._file.write(data)
        if last:
            self._file.close()
        encoded = self._output.getvalue()
        self._output.seek(0)
        self._output.truncate()
        return encoded
