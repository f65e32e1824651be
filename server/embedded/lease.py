"""One process's use of a service that other processes may be using too."""

import fcntl
import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import BinaryIO, Protocol

from .. import disk
from ..waiting import waiting_for
from . import ServiceError, symptoms
from .folder import Folder, open_lock, private, try_lock
from .login import Login

log = logging.getLogger(__name__)

START_ATTEMPTS = 3
OWN_START_SECONDS = 45  # beyond the deadline, for a service that this process had to start
STOP_SECONDS = 30  # longer than the keeper waits before it kills the service
ERROR_SECONDS = 1
POLL_SECONDS = 0.02
LOG_BYTES = 1 << 20


class Service(Protocol):
    folder: Folder

    def prepare(self, login: Login) -> list[str]:
        """Write the configuration, and give the command that runs the service in its data folder."""

    def is_ready(self, login: Login) -> bool:
        """False if it answers with an error. Raises OSError if it is still starting, or silent."""

    def tend(self, login: Login) -> None:
        """Housekeeping, called every second."""


class Lease:
    """Entering starts the service unless it runs. Leaving waits for it to stop unless others use it."""

    def __init__(self, service: Service, deadline: float) -> None:
        """The service must answer by the deadline, which is on the monotonic clock."""
        self._service = service
        self._folder = service.folder
        self._deadline = deadline
        self._log_start = symptoms.log_size(service.folder)
        self._keepers: list[threading.Thread] = []
        self._leaving = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._is_starting = True

    def __enter__(self) -> Lease:
        folder = self._folder
        self._use = open_lock(folder.users_lock)
        try:
            with open_lock(folder.door_lock) as door:
                with waiting_for(lambda: self._awaited("to be started or stopped by another command")):
                    _lock(door, self._deadline)
                    _lock(self._use, self._deadline, fcntl.LOCK_SH)
                disk.tend_reserve(folder.root)
                self._start_keeper(may_move=True)
                self.login = Login.read(folder.login)
        except BaseException as error:
            self._use.close()
            if isinstance(error, TimeoutError):
                raise self._failure("is still being started or stopped by another command") from None
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._leaving.set()
        with self._use:
            if kind is KeyboardInterrupt and self._is_starting:
                return  # a service may not heed signals until it has started; its keeper sees it out
            if self._watcher.is_alive():
                self._watcher.join()
            with suppress(FileNotFoundError, TimeoutError), waiting_for(lambda: self._awaited("to stop")):
                self._leave(time.monotonic() + STOP_SECONDS)

    def _leave(self, deadline: float) -> None:
        folder = self._folder
        with open_lock(folder.door_lock) as door, open_lock(folder.running_lock) as running:
            _lock(door, deadline)
            fcntl.flock(self._use, fcntl.LOCK_UN)
            last = try_lock(self._use)
            if not last:
                # Other users hold it, or the keeper already does. Only the keeper makes this wait.
                _lock(self._use, deadline, fcntl.LOCK_SH)
            fcntl.flock(self._use, fcntl.LOCK_UN)
            if last:
                _lock(running, deadline)
            if last or not folder.keeper_pid.exists():
                for keeper in self._keepers:
                    keeper.join(1)

    def wait_until_ready(self) -> None:
        """One that keeps answering with an error counts as ready: its users will quote that error."""
        starts = {self._latest_start()}
        last_silent = time.monotonic()
        with waiting_for(lambda: self._awaited("to start" if self._keepers else "to answer")):
            while True:
                try:
                    if self._service.is_ready(self.login) or time.monotonic() - last_silent > ERROR_SECONDS:
                        break
                except OSError:
                    last_silent = time.monotonic()
                    starts.add(self._latest_start())
                    if max(len(starts) - 1, len(self._keepers)) > START_ATTEMPTS:
                        raise self._failure("did not start") from None
                    if last_silent > self._deadline + (OWN_START_SECONDS if self._keepers else 0):
                        raise self._failure("did not answer in time") from None
                    self._start_keeper()
                time.sleep(POLL_SECONDS)
        self._is_starting = False
        self._watcher.start()

    def _latest_start(self) -> int:
        return self._folder.running_lock.stat().st_mtime_ns

    def _awaited(self, event: str) -> str:
        return f"the embedded {self._folder.name} {event}. {symptoms.frozen(self._folder)}".strip()

    def _failure(self, what: str) -> ServiceError:
        reason = symptoms.frozen(self._folder) or symptoms.last_words(self._folder, self._log_start)
        return ServiceError(f"The embedded {self._folder.name} {what}. {reason}")

    def _start_keeper(self, *, may_move: bool = False) -> None:
        """Start a keeper unless one is running."""
        folder = self._folder
        with open_lock(folder.running_lock) as running:
            if not try_lock(running):
                return
            disk.tend_reserve(folder.root, starting=True)
            login = Login.settle(folder.login) if may_move else Login.read(folder.login)
            argv = self._service.prepare(login)
            folder.pid.unlink(missing_ok=True)
            keeper = [sys.executable, "-Pm", f"{__package__}.keeper", str(folder.root), folder.name]
            with open(folder.log, "ab", opener=private) as output:
                if output.tell() > LOG_BYTES:
                    output.truncate(0)
                    self._log_start = 0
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
                disk.tend_reserve(self._folder.root)
                self._start_keeper()
                self._service.tend(self.login)
            except (OSError, ServiceError) as error:
                log.warning("The embedded %s needs attention: %s", self._folder.name, error)


def _lock(file: BinaryIO, deadline: float, mode: int = fcntl.LOCK_EX) -> None:
    while not try_lock(file, mode):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(POLL_SECONDS)
