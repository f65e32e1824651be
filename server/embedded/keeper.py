"""The small process that keeps one service running for as long as any process uses it.

It belongs to none of its users, so they can come and go in any order.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from ..supervise import Child, supervised
from .folder import Folder, locked


def keep(folder: Folder, running_lock: int, argv: list[str]) -> None:
    # A service manager may signal every process at once, and the users still need the service to drain.
    # A handler, because children would inherit an ignored signal.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.umask(0o077)
    os.chdir(folder.data)
    with suppress(OSError):  # a full disk
        folder.keeper_pid.write_text(f"{os.getpid()}\n")
    child = Child(
        folder.name,
        argv,
        pass_fds=[running_lock],
        pid_file=folder.pid,
        on_start=lambda: os.utime(running_lock),
    )
    with supervised(child):
        # Granted when the last user is gone. Newcomers then wait for it until this process has ended.
        no_users = locked(folder.users_lock)
    folder.keeper_pid.unlink(missing_ok=True)
    os.close(running_lock)
    no_users.close()


if __name__ == "__main__":
    root, name, running_lock, *argv = sys.argv[1:]
    keep(Folder(Path(root), name), int(running_lock), argv)
