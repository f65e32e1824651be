"""The disk under the data folder: when it counts as full, and the reserve that lets a full one start.

As the disk fills, hits and imports are refused first, and then loading waits. What is still free is for
signing in, expiring and deleting. If another program takes that too, the reserve file is given up bit by bit.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .budget import MB
from .data_folder import TITLES, ServerName, data_folder, is_embedded
from .settings import Settings

RESERVE = "reserve"
LARGEST_RESERVE = 32 * MB
HIGHEST_FLOOR = 256 * MB
FEWEST_INODES = 500  # a part is a dozen files, or some hundreds
ADVICE = "Free some space, or restart with a lower FOOTFALL_RETENTION_DAYS."
_HITS_BETWEEN_CHECKS = 1000


class Space(NamedTuple):
    """In bytes."""

    folder: Path
    total: int
    free: int
    reserved: int  # what the reserve file holds now
    has_inodes: bool

    @property
    def whole_reserve(self) -> int:
        return min(self.total // 10, LARGEST_RESERVE)

    @property
    def floor(self) -> int:
        return min(self.total // 5, HIGHEST_FLOOR)

    @property
    def room(self) -> int:
        """What would be free beside a whole reserve. So giving up the reserve lets no hit in."""
        return self.free + self.reserved - self.whole_reserve if self.has_inodes else 0

    @property
    def is_full(self) -> bool:
        return self.room < self.floor

    @property
    def shortage(self) -> str:
        """What a full disk lacks, as a sentence."""
        if not self.has_inodes:
            return f"The disk of {self.folder} is full: it has almost no inodes left for new files."
        return (
            f"The disk of {self.folder} is full: {self.free // MB:,} MB are free, "
            f"and it needs {(self.floor - self.room) // MB + 1:,} MB more to take hits."
        )


def measure(folder: Path) -> Space:
    disk = os.statvfs(folder)
    try:
        file = (folder / RESERVE).stat()
        reserved = min(file.st_size, file.st_blocks * 512)  # a copy of the folder may have made it sparse
    except FileNotFoundError:
        reserved = 0
    has_inodes = not disk.f_files or disk.f_favail >= FEWEST_INODES  # Btrfs counts none
    return Space(folder, disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize, reserved, has_inodes)


def space(settings: Settings, *servers: ServerName) -> Space | None:
    """None unless one of these servers, or by default either, has its data in the data folder."""
    if any(is_embedded(settings, server) for server in servers or TITLES):
        with suppress(OSError):  # whoever uses the folder says what is wrong with it
            return measure(data_folder(settings))
    return None


def refuses_hits(settings: Settings) -> bool:
    now = space(settings, "redis")
    return now is not None and now.is_full


def loading_must_wait(settings: Settings) -> bool:
    """Later than hits are refused, since loading those that wait lets Redis' file shrink."""
    now = space(settings, "clickhouse")
    return now is not None and now.room < now.floor // 2


def trouble(settings: Settings) -> str:
    """What to tell the operator of a full disk. Empty if there is room."""
    now = space(settings)
    return f"{now.shortage} {ADVICE}" if now and now.is_full else ""


def require_room(settings: Settings) -> None:
    if text := trouble(settings):
        raise ValueError(text)


def while_there_is_room[T](settings: Settings, hits: Iterable[T]) -> Iterator[T]:
    for number, hit in enumerate(hits):
        if number % _HITS_BETWEEN_CHECKS == 0 and (text := trouble(settings)):
            raise ValueError(f"Not all hits were stored. {text}")
        yield hit


def tend_reserve(folder: Path, *, starting: bool = False) -> None:
    """Give up as much of the reserve as leaves some room to work in, or take it back.

    Half of it is only for starts, because a program that goes on filling the disk takes all that is freed.
    """
    now = measure(folder)
    half = now.whole_reserve // 2
    to_free, kept = (half // 2, 0) if starting else (half, min(now.reserved, half))
    wanted = min(max(now.free + now.reserved - to_free, kept), now.whole_reserve)
    wanted -= wanted % 4096
    if wanted == now.reserved:
        return
    # Another program may be quicker to the space, and a small reserve is no reason to stop.
    with (
        suppress(OSError),
        os.fdopen(os.open(folder / RESERVE, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file,
    ):
        if wanted < now.reserved:
            file.truncate(wanted)
        elif sys.platform == "darwin":
            file.write(bytes(wanted))
        else:
            os.posix_fallocate(file.fileno(), 0, wanted)  # takes the blocks without writing them
