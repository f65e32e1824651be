"""Mends what a kill or a rollback can leave of a table's deduplication log, before the engine reads it.

The engine logs an insert's token and only then commits its part. With the token and no part, it would take
the retry for a duplicate, report success, and store nothing.
"""

import os
from pathlib import Path

from .parts import Part, parts_at


def forget_uncommitted_inserts(data: Path) -> None:
    for folder in data.glob("store/*/*/deduplication_logs"):
        logs = [log for log in folder.glob("deduplication_log_*.txt") if log.stat().st_size]
        if logs:
            _mend(max(logs, key=lambda log: int(log.stem.rpartition("_")[2])), table=folder.parent)


def _mend(log: Path, table: Path) -> None:
    """A record is a line: operation, part, token. Parts commit in turn, so only the last are in doubt."""
    content, stored = log.read_text("latin-1"), parts_at(table.iterdir())
    records = content.split("\n")[:-1]  # without a record that was cut short

    def holds(record: str) -> bool:
        match record.split("\t"):
            case ["1", name, _] if part := Part.at(table / name):  # added
                return part.is_within(stored)
            case ["2", _, _]:  # dropped
                return True
        return False

    while records and not holds(records[-1]):
        records.pop()
    length = sum(map(len, records)) + len(records)
    if length < len(content):
        os.truncate(log, length)
