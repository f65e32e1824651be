"""Where one embedded service keeps its data, its login and its locks."""

import fcntl
import os
import sys
from pathlib import Path
from typing import BinaryIO


class Folder:
    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.root = root
        self.data = root / name
        self.login = root / f"{name}.json"
        self.log = root / f"{name}.log"
        self.pid = root / f"{name}.pid"
        self.keeper_pid = root / f"{name}-keeper.pid"
        # Held by one process at a time, while it joins or leaves.
        self.door_lock = root / "locks" / f"{name}-door"
        # Shared by the processes that use the service.
        self.users_lock = root / "locks" / f"{name}-users"
        # Held by the keeper and its child together, so it is free only once both are gone.
        # Its time is that of the child's latest start, which even a full disk can record.
        self.running_lock = root / "locks" / f"{name}-running"

    def create(self) -> None:
        if not self.root.exists():  # perhaps a command was run in the wrong place
            print(f"Starting a new install in {self.root}", file=sys.stderr)
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that others own or use keeps its mode. What goes into it is private in any case.
        if self.root.stat().st_uid == os.getuid() and not any(self.root.iterdir()):
            self.root.chmod(0o700)
        for folder in (self.data, self.door_lock.parent):
            folder.mkdir(mode=0o700, exist_ok=True)


def private(path: str, flags: int) -> int:
    """An opener for `open` whose new files are their owner's alone."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, content: bytes) -> None:
    """Replace a file at one stroke. An unchanged one is left alone, so that a full disk can still start."""
    if path.exists() and path.read_bytes() == content:
        return
    fresh = path.with_name(path.name + ".new")
    with open(fresh, "wb", opener=private) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    fresh.replace(path)


def open_lock(path: Path) -> BinaryIO:
    return open(path, "ab", opener=private)


def locked(path: Path) -> BinaryIO:
    """Wait for a lock, which lasts until the file is closed."""
    file = open_lock(path)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
    except BaseException:
        file.close()
        raise
    return file


def try_lock(file: BinaryIO, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
