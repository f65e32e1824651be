"""Child processes that are restarted when they die, and that never outlive their supervisor."""

import logging
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger(__name__)

GRACE_SECONDS = 20.0
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5.0
HEALTHY_SECONDS = 2.0

# Leads a child's process group, and kills the group when the supervisor's end of its input closes, as it
# does however the supervisor ends. The kernel sends SIGHUP to an orphaned group that has a stopped member.
_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0")


@dataclass(frozen=True)
class Child:
    name: str
    argv: Sequence[str]
    env: Mapping[str, str] | None = None  # the whole environment; None inherits the supervisor's
    pass_fds: Sequence[int] = ()
    pid_file: Path | None = None
    on_start: Callable[[], None] | None = None


@contextmanager
def supervised(*children: Child, grace_seconds: float = GRACE_SECONDS) -> Iterator[None]:
    """Keep the children running. On exit, stop them one after another in the order given."""
    with ExitStack() as stack:
        for child in reversed(children):
            stack.callback(_Running(child).stop, grace_seconds)
        yield


class _Running:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._stopping = threading.Event()
        self._changing = threading.Lock()
        self._start()
        self._watcher = threading.Thread(target=self._watch, name=child.name, daemon=True)
        self._watcher.start()

    def stop(self, grace_seconds: float) -> None:
        with self._changing:
            self._stopping.set()
            self._process.terminate()
            self._process.send_signal(signal.SIGCONT)  # a frozen child would never see it
        self._watcher.join(grace_seconds)
        if self._watcher.is_alive():
            log.warning("%s did not stop in %g s; killing it", self._child.name, grace_seconds)
            self._process.kill()
            self._watcher.join()
        if self._child.pid_file:
            self._child.pid_file.unlink(missing_ok=True)

    def _start(self) -> None:
        child = self._child
        if child.on_start:
            child.on_start()
        # A process group of its own also keeps the terminal's Ctrl-C from the child.
        guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)
        try:
            process = subprocess.Popen(
                child.argv,
                env=child.env,
                pass_fds=child.pass_fds,
                stdin=subprocess.DEVNULL,
                process_group=guard.pid,
            )
        except OSError:
            guard.communicate()
            raise
        self._guard, self._process = guard, process
        if child.pid_file:
            try:
                fresh = child.pid_file.with_suffix(".new")
                fresh.write_text(f"{process.pid}\n")
                fresh.replace(child.pid_file)
            except OSError as error:  # a full disk is no reason to give up a running child
                with suppress(OSError):
                    child.pid_file.unlink()  # it names an earlier process
                log.warning("%s has no pid file: %s", child.name, error)

    def _watch(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            began = time.monotonic()
            status = self._process.wait()
            self._guard.communicate()
            if self._stopping.is_set():
                return
            if time.monotonic() - began > HEALTHY_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            log.warning("%s ended with status %d; starting it again", self._child.name, status)
            while True:
                self._stopping.wait(pause)
                pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
                with self._changing:
                    if self._stopping.is_set():
                        return
                    try:
                        self._start()
                        break
                    except OSError as error:
                        log.warning("%s could not start: %s", self._child.name, error)
