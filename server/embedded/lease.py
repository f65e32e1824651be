"""One process's use of a service that other processes may be using too."""

import fcntl
import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Protocol

from . import ServiceError
from .folder import Folder, locked, open_lock, private, try_lock
from .login import Login

log = logging.getLogger(__name__)

START_SECONDS = 300  # a long backlog, or many parts, take a while to load
START_ATTEMPTS = 3
LOG_BYTES = 1 << 20


class Service(Protocol):
    folder: Folder

    def prepare(self, login: Login) -> list[str]:
        """Write the configuration, and give the command that runs the service in its data folder."""

    def is_ready(self, login: Login) -> bool:
        """Whether it answers. May raise OSError instead."""

    def tend(self, login: Login) -> None:
        """Housekeeping, called every second."""


class Lease:
    """Entering starts the service unless it runs. Leaving waits for it to stop unless others use it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._folder = service.folder
        self._keepers: list[threading.Thread] = []
        self._leaving = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Lease":
        folder = self._folder
        with locked(folder.door_lock):
            self._use = locked(folder.users_lock, fcntl.LOCK_SH)
            try:
                self._start_keeper(may_move=True)
                self.login = Login.read(folder.login)
            except BaseException:
                self._use.close()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        if self._watcher.is_alive():
            self._watcher.join()
        folder = self._folder
        with self._use, suppress(FileNotFoundError), locked(folder.door_lock):
            fcntl.flock(self._use, fcntl.LOCK_UN)
            last = try_lock(self._use)
            if not last:
                # Other users hold it, or the keeper already does. Only the keeper makes this wait.
                fcntl.flock(self._use, fcntl.LOCK_SH)
            fcntl.flock(self._use, fcntl.LOCK_UN)
            if last:
                locked(folder.running_lock).close()
            if last or not folder.keeper_pid.exists():
                for keeper in self._keepers:
                    keeper.join(1)

    def wait_until_ready(self) -> None:
        folder = self._folder
        deadline = time.monotonic() + START_SECONDS
        pids: set[str] = set()
        while time.monotonic() < deadline and max(len(pids), len(self._keepers)) <= START_ATTEMPTS:
            with suppress(OSError):
                if self._service.is_ready(self.login):
                    self._watcher.start()
                    return
            with suppress(FileNotFoundError):
                pids.add(folder.pid.read_text())
            self._start_keeper()
            time.sleep(0.02)
        lines = folder.log.read_text(errors="replace").splitlines()[-40:]
        said = "\n".join(list(dict.fromkeys(filter(None, lines)))[-8:])
        raise ServiceError(f"The embedded {folder.name} did not start. From {folder.log}:\n{said}")

    def _start_keeper(self, *, may_move: bool = False) -> None:
        """Start a keeper unless one is running."""
        folder = self._folder
        with open_lock(folder.running_lock) as running:
            if not try_lock(running):
                return
            login = Login.settle(folder.login) if may_move else Login.read(folder.login)
            argv = self._service.prepare(login)
            folder.pid.unlink(missing_ok=True)
            keeper = [sys.executable, "-Pm", f"{__package__}.keeper", str(folder.root), folder.name]
            with open(folder.log, "ab", opener=private) as output:
                if output.tell() > LOG_BYTES:
                    output.truncate(0)
                process = subprocess.Popen(
                    [*keeper, str(running.fileno()), *argv],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[running.fileno()],
                    process_group=0,  # not a session, which Linux would give its own share of the cores
                )
        self._keepers.append(threading.Thread(target=process.wait, daemon=True))
        self._keepers[-1].start()

    def _watch(self) -> None:
        while not self._leaving.wait(1):
            try:
                self._start_keeper()
                self._service.tend(self.login)
            except (OSError, ServiceError) as error:
                log.warning("The embedded %s needs attention: %s", self._folder.name, error)
