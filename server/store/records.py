"""Small documents that every node shares and analysts cannot read: sites, accounts, sessions, tokens."""

import secrets
import time
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Protocol

import msgspec
from clickhouse_connect.driver import Client
from redis import Redis, RedisError

from .client import INSERT_SETTINGS
from .versions import next_version

_TABLE = "footfall_private.records"
_OF_KIND = f"FROM {_TABLE} FINAL WHERE kind = {{kind:String}}"

# A page asks for the same session, user and site a dozen times at once, and a query costs 6 ms. So a record
# is remembered until a write changes this key in Redis; for seconds at most, in case a writer could not.
_STAMP = "{footfall}:records:stamp"
_REMEMBERED_SECONDS = 3
_asking = Lock()


class Servers(Protocol):
    @property
    def clickhouse(self) -> Client: ...

    @property
    def redis(self) -> Redis: ...


class Records[T: msgspec.Struct]:
    """The records of one kind, by id. The latest write wins."""

    def __init__(self, servers: Servers, kind: str, shape: type[T]) -> None:
        self._client = servers.clickhouse
        self._redis = servers.redis
        self._kind = kind
        self._decode = msgspec.json.Decoder(shape).decode

    def get(self, id: str) -> T | None:
        try:
            stamp: object = self._redis.get(_STAMP), time.monotonic() // _REMEMBERED_SECONDS
        except RedisError:
            stamp = object()
        with _asking:
            body = _body(self._client, self._kind, id, stamp)
        return self._decode(body) if body else None

    def all(self) -> dict[str, T]:
        """In the order in which they were last written."""
        return {
            id: self._decode(body) for id, body in _select(self._client, self._kind, "id, body", "body != ''")
        }

    def deleted(self) -> set[str]:
        return {id for (id,) in _select(self._client, self._kind, "id", "body = ''")}

    def put(self, id: str, record: T) -> None:
        self._write(id, msgspec.json.encode(record).decode())

    def delete(self, id: str) -> None:
        self._write(id, "")

    def _write(self, id: str, body: str) -> None:
        version = next_version(self._client, _TABLE, "kind", self._kind)
        row = msgspec.json.encode([self._kind, id, body, version])
        self._client.raw_insert(_TABLE, insert_block=row, fmt="JSONCompactEachRow", settings=INSERT_SETTINGS)
        announce_change(self._redis)


def announce_change(redis: Redis) -> None:
    with suppress(RedisError):
        redis.set(_STAMP, secrets.token_hex(8))


@lru_cache(256)
def _body(client: Client, kind: str, id: str, stamp: object) -> str:
    rows = _select(client, kind, "body", "id = {id:String}", id=id)
    return rows[0][0] if rows else ""


def _select(client: Client, kind: str, columns: str, condition: str, **parameters: str) -> list[list[str]]:
    sql = f"SELECT {columns} {_OF_KIND} AND {condition} ORDER BY version"
    return [list(row) for row in client.query(sql, {"kind": kind, **parameters}).result_rows]
