"""The embedded Redis: which program, its configuration, and its upkeep."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from .. import disk
from ..budget import MB, Budget
from . import ServiceError
from .folder import Folder, write_private
from .login import HOST, Login

OLDEST_VERSION = 7
REWRITE_SECONDS = 3600
CHECK_SECONDS = 5
RETRY_SECONDS = 60

_USED_MEMORY = """EVAL "return tonumber(redis.call('INFO', 'memory'):match('used_memory:(%d+)'))" 0"""

CONFIGURATION = """\
bind {host}
port {port}
requirepass {password}
appendonly yes
appendfsync always
aof-load-truncated yes
auto-aof-rewrite-min-size {rewrite_bytes}
save ""
maxmemory {megabytes}mb
maxmemory-policy noeviction
loglevel warning
"""


class Redis:
    def __init__(self, folder: Folder, budget: Budget) -> None:
        self.folder = folder
        self._megabytes = budget.redis // MB
        self._next_try = 0.0

    def urls(self, login: Login) -> dict[str, str]:
        return {"redis_url": f"redis://:{login.password}@{HOST}:{login.port}/0"}

    def prepare(self, login: Login) -> list[str]:
        text = CONFIGURATION.format(
            host=HOST,
            port=login.port,
            password=login.password,
            megabytes=self._megabytes,
            rewrite_bytes=disk.measure(self.folder.root).floor // 4,  # Redis' own 64 MB on all but tiny disks
        )
        for unfinished in self.folder.data.glob("temp-rewriteaof-*.aof"):
            unfinished.unlink()
        write_private(self.folder.data / "redis.conf", text.encode())
        return [str(self._program()), "./redis.conf"]

    def is_ready(self, login: Login) -> bool:
        answer = _ask(login, "PING")
        if not answer or answer.startswith(b"-LOADING"):
            raise ConnectionError("Redis is not ready")
        return answer == b"+PONG"

    def tend(self, login: Login) -> None:
        if time.monotonic() < self._next_try:
            return
        self._next_try = time.monotonic() + CHECK_SECONDS
        with suppress(OSError, ValueError):  # Redis is restarting, or swapping these very files
            if self._should_rewrite(login):
                self._next_try = time.monotonic() + RETRY_SECONDS
                _ask(login, "BGREWRITEAOF")

    def _should_rewrite(self, login: Login) -> bool:
        """Until then the file holds keys that were meant to be gone, and hits that have been loaded."""
        files = {path.name: path.stat() for path in self.folder.data.glob("appendonlydir/*")}
        bases = [file for name, file in files.items() if ".base." in name]
        is_old = all(time.time() - base.st_mtime > REWRITE_SECONDS for base in bases)
        space = disk.measure(self.folder.root)
        if not (is_old or space.is_full):
            return False
        held = int(_ask(login, _USED_MEMORY).removeprefix(b":"))  # about the most that a new file takes
        would_shrink = sum(file.st_size for file in files.values()) > 2 * held
        return held < space.free and (is_old or would_shrink)

    def _program(self) -> Path:
        # Once there, ours stays in use: an older Redis could not read the files that it wrote.
        own = self.folder.root / "redis-program" / "bin" / "redis-server"
        if not own.exists():
            found = shutil.which("redis-server")
            if found and _major_version(found) >= OLDEST_VERSION:
                return Path(found).absolute()
            _install(own.parent.parent)
        return own


def _ask(login: Login, command: str) -> bytes:
    with socket.create_connection((HOST, login.port), timeout=2) as link, link.makefile("rb") as answers:
        link.sendall(f"AUTH {login.password}\r\n{command}\r\n".encode())
        answers.readline()
        return answers.readline().strip()


def _major_version(program: str) -> int:
    said = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    version = re.search(rb" v=(\d+)\.", said)
    return int(version[1]) if version else 0


def _install(target: Path) -> None:
    missing = f"No redis-server {OLDEST_VERSION}.0 or newer is on PATH"
    print(f"{missing}; installing conda-forge's into {target}", file=sys.stderr)
    partial = target.with_suffix(".new")
    for leftover in (partial, target):
        shutil.rmtree(leftover, ignore_errors=True)
    command = [sys.executable, "-Pm", f"{__package__}.conda", str(partial)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ServiceError(
            f"{missing}, and conda-forge's could not be installed: {done.stderr.strip()}\n"
            "Install it with `sudo apt install redis-server` or `brew install redis`, "
            "or set FOOTFALL_REDIS_URL."
        )
    partial.rename(target)
