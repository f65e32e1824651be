"""Small documents that every node shares and analysts cannot read: sites, accounts, sessions, tokens."""

import time
from typing import Generic, TypeVar

import msgspec
from clickhouse_connect.driver import Client

from .client import INSERT_SETTINGS

T = TypeVar("T", bound=msgspec.Struct)

_OF_KIND = "FROM footfall_private.records FINAL WHERE kind = {kind:String}"


class Records(Generic[T]):
    """The records of one kind, by id. The latest write wins."""

    def __init__(self, client: Client, kind: str, shape: type[T]) -> None:
        self._client = client
        self._kind = kind
        self._decode = msgspec.json.Decoder(shape).decode

    def get(self, id: str) -> T | None:
        rows = self._select("body", "id = {id:String} AND body != ''", id=id)
        return self._decode(rows[0][0]) if rows else None

    def all(self) -> dict[str, T]:
        return {id: self._decode(body) for id, body in self._select("id, body", "body != ''")}

    def deleted(self) -> set[str]:
        return {id for (id,) in self._select("id", "body = ''")}

    def put(self, id: str, record: T) -> None:
        self._write(id, msgspec.json.encode(record).decode())

    def delete(self, id: str) -> None:
        self._write(id, "")

    def _select(self, columns: str, condition: str, **parameters: str) -> list[list[str]]:
        sql = f"SELECT {columns} {_OF_KIND} AND {condition} ORDER BY version"
        return [list(row) for row in self._client.query(sql, {"kind": self._kind, **parameters}).result_rows]

    def _write(self, id: str, body: str) -> None:
        row = msgspec.json.encode([self._kind, id, body, time.time_ns()])
        self._client.raw_insert(
            "footfall_private.records", insert_block=row, fmt="JSONCompactEachRow", settings=INSERT_SETTINGS
        )
