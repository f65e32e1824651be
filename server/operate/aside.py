"""Entries that the loader set aside: listing them, sending them back to it, and giving them up."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..buffer import lane
from ..buffer.batches import Batches
from ..buffer.lane import ADD_ENTRIES, LIVE, Entry, Lane, append_call
from . import lanes


class SetAside(NamedTuple):
    lane: str
    stream_id: str
    encoded: bytes

    @property
    def id(self) -> str:
        return f"{self.lane}/{self.stream_id}"

    @property
    def key(self) -> str:
        return Lane.named(self.lane).aside

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(int(self.stream_id.partition("-")[0]) // 1000, UTC)

    def read(self) -> Entry | None:
        """None if this version cannot."""
        try:
            return lane.decode(self.encoded)
        except ValueError, RecursionError:
            return None


def entries(redis: Any) -> Iterator[SetAside]:
    """Those that are there now, and none that is set aside again meanwhile."""
    found = lanes.find(redis)
    newest = {name: redis.xrevrange(each.aside, count=1) for name, each in found.items()}
    for name, each in found.items():
        if newest[name]:
            for id, fields in Batches(redis, each).read(each.aside, "-", newest[name][0][0].decode()):
                yield SetAside(name, id, fields[b"entry"])


def replay(redis: Any) -> tuple[int, int]:
    """Move each readable entry to the live lane. Returns how many moved, and how many cannot be read."""
    move, moved, unreadable = redis.register_script(_MOVE), 0, 0
    for each in entries(redis):
        if (entry := each.read()) is None:
            unreadable += 1
            continue
        keys, arguments = append_call(LIVE, entry.hits, dict(entry.refusals), int(time.time()), 0)
        moved += move([*keys, each.key], [*arguments, each.stream_id])
    return moved, unreadable


def drop(redis: Any, id: str) -> None:
    for each in entries(redis):
        if each.id == id:
            redis.xdel(each.key, each.stream_id)
            return
    raise ValueError(f"No entry {id!r} is set aside. `footfall aside list` shows the ids.")


# With the first line, a full Redis refuses the script before it starts, not between its writes.
# It takes APPEND's keys and arguments, and after them the entry's stream and id.
_MOVE = f"""#!lua
if redis.call('XDEL', table.remove(KEYS), table.remove(ARGV)) == 0 then return 0 end
{ADD_ENTRIES}
redis.call('HINCRBYFLOAT', KEYS[1], 'released', 0 - ARGV[2])
return 1
"""
