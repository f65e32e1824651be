"""A real `footfall serve`, driven from outside as an operator would."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
from msgspec.structs import replace

from footfall.embedded import services
from footfall.settings import Settings

CHROME = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"  # noqa: E501
FOOTFALL = [sys.executable, "-m", "footfall"]


def eventually(check, seconds=30):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`with Server(folder, buffer_mb=1) as server:` passes the keywords as settings."""

    def __init__(self, folder, *arguments, command="serve", program=FOOTFALL, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.wanted = replace(Settings(data_dir=str(self.folder / "data")), **settings)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("FOOTFALL_")}
        self.env |= self.wanted.environment()
        self.program = program
        listening = [] if command == "load" else ["--port", str(self.port)]
        self._argv = [*program, command, *listening, *arguments]
        self._log = self.folder / f"{command}-{self.port}.log"
        self._ready = "Footfall is"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(self._argv, env=self.env, stdout=log, stderr=log, cwd=self.folder)
        try:
            eventually(lambda: self._ready in self.output() or self.process.poll() is not None, 120)
            assert self.process.poll() is None, self.output()
            if "--port" in self._argv:
                httpx.get(f"{self.url}/healthz", timeout=60)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(90)

    @property
    def settings(self):
        """With the URLs of its Redis and ClickHouse."""
        with services(self.wanted) as running:
            return running

    def output(self):
        return self._log.read_text()

    def run(self, *arguments, **options):
        done = subprocess.run(
            [*self.program, *arguments], env=self.env, capture_output=True, text=True, timeout=600, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def add_site(self, host="example.com"):
        return json.loads(self.run("site", "add", host, "--json"))["id"]

    def children(self, role):
        """Its `worker` or `loader` processes."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            try:
                if f"footfall.roles.{role}" in child.cmdline():
                    found.append(child)
            except psutil.NoSuchProcess:
                continue
        return found
