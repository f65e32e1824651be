"""Mends what a kill can leave of a table's deduplication log, before the engine reads it.

The engine logs an insert's token and only then commits its part. After a kill between the two, it would
take the retry for a duplicate, report success, and store nothing.
"""

import os
import re
from pathlib import Path

_ADDED = b"1"
_PART = re.compile(r"(?P<partition>[^_]+)_(?P<first>\d+)_(?P<last>\d+)_\d+(_\d+)?")


def forget_uncommitted_inserts(data: Path) -> None:
    for folder in data.glob("store/*/*/deduplication_logs"):
        logs = [log for log in folder.glob("deduplication_log_*.txt") if log.stat().st_size]
        if logs:
            _mend(max(logs, key=lambda log: int(log.stem.rpartition("_")[2])), table=folder.parent)


def _mend(log: Path, table: Path) -> None:
    """A record is a line: operation, part, token. Parts commit in turn, so only the last is in doubt."""
    content = log.read_bytes()
    records = content.split(b"\n")[:-1]  # without a record that was cut short
    if records:
        operation, _, rest = records[-1].partition(b"\t")
        part = rest.partition(b"\t")[0]
        if operation == _ADDED and _is_missing(part.decode(errors="replace"), table):
            while records and records[-1].startswith(b"%b\t%b\t" % (_ADDED, part)):
                records.pop()
    length = sum(map(len, records)) + len(records)
    if length < len(content):
        os.truncate(log, length)


def _is_missing(name: str, table: Path) -> bool:
    """Whether neither the part nor one that it was merged into is there."""
    wanted = _PART.fullmatch(name)
    if not wanted:
        return False
    parts = filter(None, (_PART.fullmatch(path.name) for path in table.iterdir()))
    return not any(
        part["partition"] == wanted["partition"]
        and int(part["first"]) <= int(wanted["first"]) <= int(part["last"])
        for part in parts
    )
