"""Versions for the rows of a ReplacingMergeTree, of which the highest wins."""

import time

from clickhouse_connect.driver import Client


def next_version(client: Client, table: str, column: str, value: str) -> int:
    """A version above all those of the rows where `column` is `value`, whatever any clock has said.

    It is also at least the time in nanoseconds, since the sessions' TTL counts from it.
    """
    sql = f"SELECT max(version) FROM {table} WHERE {column} = {{value:String}}"
    ((highest,),) = client.query(sql, {"value": value}).result_rows
    return max(int(highest) + 1, time.time_ns())
