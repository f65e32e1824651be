"""Errors as ClickHouse words them."""

import re
from enum import IntEnum
from http import HTTPStatus

from ..login import ANALYST
from .analyst import READER


class Code(IntEnum):
    CANNOT_READ_ALL_DATA = 33
    BAD_ARGUMENTS = 36
    UNKNOWN_FUNCTION = 46
    UNKNOWN_IDENTIFIER = 47
    NOT_IMPLEMENTED = 48
    UNKNOWN_TABLE = 60
    SYNTAX_ERROR = 62
    UNKNOWN_FORMAT = 73
    UNKNOWN_DATABASE = 81
    UNKNOWN_SETTING = 115
    TIMEOUT_EXCEEDED = 159
    READONLY = 164
    TOO_MANY_SIMULTANEOUS_QUERIES = 202
    CANNOT_DECOMPRESS = 271
    SESSION_NOT_FOUND = 372
    SESSION_IS_LOCKED = 373
    QUERY_WAS_CANCELLED = 394
    ACCESS_DENIED = 497
    AUTHENTICATION_FAILED = 516
    STD_EXCEPTION = 1001


_STATUSES: dict[int, HTTPStatus] = {
    Code.CANNOT_READ_ALL_DATA: HTTPStatus.BAD_REQUEST,
    Code.BAD_ARGUMENTS: HTTPStatus.BAD_REQUEST,
    Code.SYNTAX_ERROR: HTTPStatus.BAD_REQUEST,
    Code.CANNOT_DECOMPRESS: HTTPStatus.BAD_REQUEST,
    Code.UNKNOWN_FUNCTION: HTTPStatus.NOT_FOUND,
    Code.UNKNOWN_IDENTIFIER: HTTPStatus.NOT_FOUND,
    Code.UNKNOWN_TABLE: HTTPStatus.NOT_FOUND,
    Code.UNKNOWN_FORMAT: HTTPStatus.NOT_FOUND,
    Code.UNKNOWN_DATABASE: HTTPStatus.NOT_FOUND,
    Code.UNKNOWN_SETTING: HTTPStatus.NOT_FOUND,
    Code.NOT_IMPLEMENTED: HTTPStatus.NOT_IMPLEMENTED,
    Code.TIMEOUT_EXCEEDED: HTTPStatus.REQUEST_TIMEOUT,
    Code.ACCESS_DENIED: HTTPStatus.FORBIDDEN,
    Code.AUTHENTICATION_FAILED: HTTPStatus.FORBIDDEN,
}


class QueryError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = int(code)
        self.status = _STATUSES.get(code, HTTPStatus.INTERNAL_SERVER_ERROR)

    @classmethod
    def of(cls, code: Code, message: str) -> QueryError:
        return cls(code, f"Code: {code.value}. DB::Exception: {message}. ({code.name})")

    @classmethod
    def from_engine(cls, error: Exception) -> QueryError:
        # A message that quotes bytes which are not UTF-8 fails on its way out of chdb.
        text = error.object.decode(errors="replace") if isinstance(error, UnicodeDecodeError) else str(error)
        text = text.replace(READER, ANALYST)
        if found := re.search(r"Code: (\d+)\. ", text):
            return cls(int(found[1]), text[found.start() :])
        return cls.of(Code.STD_EXCEPTION, text)
