"""What the drill runs on: `serve` and a spare loader, with embedded servers or with external ones."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from footfall.budget import budget
from footfall.embedded.folder import Folder
from footfall.embedded.redis import Redis
from footfall.install import Install
from footfall.settings import Settings
from tests.drill.relay import Relay
from tests.failover import Failover
from tests.listener import Listener
from tests.serving import Server, eventually

MEMORY_MB = 1024


class Stage:
    """External servers are ClickHouse's own HTTP handler, and a Redis with a replica."""

    def __init__(self, folder, external):
        self.data = Path(folder, "data")
        self.listener = Listener(Path(folder, "clickhouse")) if external else None
        self.pair = Failover(Path(folder, "redis"), _redis_program(folder)) if external else None
        self._folder = folder

    def __enter__(self):
        with ExitStack() as stack:
            urls = {}
            if self.listener:
                urls["clickhouse_url"] = stack.enter_context(self.listener).url
                urls["redis_url"] = stack.enter_context(self.pair).url
            self.server = stack.enter_context(
                Server(self._folder, "--workers", "2", memory_mb=MEMORY_MB, **urls)
            )
            settings = self.server.settings
            self.install = stack.enter_context(closing(Install(settings)))
            port = urlsplit(settings.clickhouse_url).port
            self.relay = stack.enter_context(Relay(port))
            relayed = settings.clickhouse_url.replace(f":{port}", f":{self.relay.server_port}")
            spare = {"memory_mb": MEMORY_MB, "redis_url": settings.redis_url, "clickhouse_url": relayed}
            self.spare = stack.enter_context(Server(self._folder, command="load", **spare))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def redis(self):
        return self.pair.primary if self.pair else self.install.redis

    @property
    def tables(self):
        """The folder of ClickHouse's tables."""
        return (self.listener.data if self.listener else self.data / "clickhouse/data") / "store"

    def processes(self, name):
        def running():
            with suppress(OSError, psutil.NoSuchProcess):
                if name in ("worker", "loader"):
                    found = self.server.children(name)
                elif not self.listener:
                    found = [psutil.Process(int((self.data / f"{name}.pid").read_text()))]
                elif name == "redis":
                    found = [psutil.Process(self.redis.info("server")["process_id"])]
                else:
                    found = [psutil.Process(self.listener.process.pid)]
                return list(filter(is_running, found))

        return eventually(running, 90)

    def kill_everything(self):
        """Except an external Redis."""
        parents = [psutil.Process(each.process.pid) for each in self._programs()]
        family = [*parents, *(child for parent in parents for child in parent.children(recursive=True))]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(is_running, family)))

    def start_again(self):
        for each in self._programs():
            each.stop()
            each.start()

    def _programs(self):
        return [each for each in (self.listener, self.server, self.spare) if each]


def _redis_program(folder):
    """The one on PATH, or else the one that Footfall installs."""
    return Redis(Folder(Path(folder), "redis"), budget(Settings()))._program()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
