"""What can go wrong. Each fault returns once its cause is gone, without waiting for Footfall to recover."""

import os
import signal
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from footfall.buffer import lane
from tests.serving import eventually

PROCESSES = ("worker", "loader", "redis", "clickhouse")


class Faults:
    def __init__(self, server, spare_loader, relay, redis, random, own_disk):
        self.emptied = set()  # the hits that Redis held when it was emptied
        self._server, self._spare_loader, self._relay, self._redis = server, spare_loader, relay, redis
        self._random, self._own_disk = random, own_disk
        self._data = Path(server.wanted.data_dir)

    def kinds(self):
        return {
            **{f"kill {name}": partial(self.kill, name) for name in PROCESSES},
            **{f"freeze {name}": partial(self.freeze, name) for name in PROCESSES},
            "lose an insert's answer": self.lose_answer,
            "fill Redis": self.fill_redis,
            "restart Redis": partial(self.kill, "redis", signal.SIGTERM),
            "empty Redis": self.empty_redis,
            "fill the disk": self.fill_disk,
            "cut off the append-only file": partial(self.kill_everything, cut_off=True),
            "kill everything": self.kill_everything,
        }

    def kill(self, name, how=signal.SIGKILL):
        self._process(name).send_signal(how)

    def freeze(self, name, seconds=None):
        with self._frozen(self._process(name)):
            time.sleep(seconds or self._random.uniform(0.5, 4.5))

    def lose_answer(self):
        """The spare loader, which goes through the relay, is left to load alone."""
        lost = self._relay.lost
        with self._frozen(self._process("loader")):
            self._relay.losing.set()
            eventually(lambda: self._relay.lost > lost, 120)
            self._relay.losing.clear()

    def fill_redis(self):
        [limit] = self._redis.config_get("maxmemory").values()
        self._redis.config_set("maxmemory", 1)
        time.sleep(self._random.uniform(1, 3))
        self._redis.config_set("maxmemory", limit)

    def empty_redis(self):
        held, _ = self._redis.pipeline().xrange(lane.LIVE.stream).flushdb().execute()
        self.emptied |= {int(hit.title) for _, fields in held for hit in lane.decode(fields[b"entry"]).hits}

    def fill_disk(self):
        """For real on a file system of the drill's own. Elsewhere, the kernel refuses the servers' writes."""
        if self._own_disk:
            with tempfile.TemporaryFile(dir=self._data, buffering=0) as filler:
                for _ in range(30):  # merges free some room
                    with suppress(OSError):
                        while filler.write(bytes(1 << 20)):
                            pass
                    time.sleep(0.1)
            return
        servers = [self._process(name) for name in ("redis", "clickhouse")]
        for size, seconds in ((0, 3), (psutil.RLIM_INFINITY, 0)):
            for process in servers:
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
            time.sleep(seconds)

    def kill_everything(self, cut_off=False):
        parents = [psutil.Process(each.process.pid) for each in (self._server, self._spare_loader)]
        family = [*parents, *(child for parent in parents for child in parent.children(recursive=True))]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(_is_running, family)))
        if cut_off:  # in the middle of a write that was therefore never acknowledged
            newest = max(self._data.glob("redis/appendonlydir/*.incr.aof"), key=os.path.getmtime)
            with newest.open("ab") as file:
                file.write(b"*1\r\n$5\r\nMULTI\r\n*5\r\n$4\r\nXADD\r\n$22\r\n{footfall}:li")
        for each in (self._server, self._spare_loader):
            each.stop()
            each.start()

    def _process(self, name):
        def running():
            with suppress(OSError, psutil.NoSuchProcess):
                if name in ("worker", "loader"):
                    found = self._server.children(name)
                else:
                    found = [psutil.Process(int((self._data / f"{name}.pid").read_text()))]
                return list(filter(_is_running, found))

        return self._random.choice(eventually(running))

    @contextmanager
    def _frozen(self, process):
        process.suspend()
        try:
            yield
        finally:
            process.resume()


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
