"""What can go wrong. Each fault returns once its cause is gone, without waiting for Footfall to recover."""

import os
import shutil
import signal
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import httpx
import psutil
from clickhouse_connect.driver.exceptions import ClickHouseError

from footfall.buffer import lane
from footfall.buffer.batches import oldest_entry
from footfall.embedded.adapter.parts import parts_at
from footfall.sites import Site
from tests.memory import novel_requests
from tests.serving import eventually

PROCESSES = ("worker", "loader", "redis", "clickhouse")
STAMPED = ("hits", "summaries", "visit_history")


class Faults:
    def __init__(self, stage, random, own_disk):
        self.emptied = set()  # the hits that Redis held when it was emptied
        self._stage, self._random, self._own_disk = stage, random, own_disk
        flooded = stage.install.save_site(Site(name="Flooded", hosts=("example.com",)))
        self._flood = novel_requests(flooded.id)
        sql = f"SELECT name, data_paths[1] FROM system.tables WHERE name IN {STAMPED}"
        found = stage.install.clickhouse.query(sql).result_rows
        self._folders = {name: stage.tables.joinpath(*Path(path).parts[-2:]) for name, path in found}

    def kinds(self):
        anywhere = {
            **{f"kill {name}": partial(self.kill, name) for name in ("worker", "loader", "clickhouse")},
            **{f"freeze {name}": partial(self.freeze, name) for name in PROCESSES},
            "lose an insert's answer": self.lose_answer,
            "hold back an insert until its batch is stored": self.delay_insert,
            "kill ClickHouse between a token and its part": self.lose_part,
            "cut the power after an insert": self.cut_power,
            "fill Redis": self.fill_redis,
            "empty Redis": self.empty_redis,
            "kill everything": self.kill_everything,
        }
        if self._stage.pair:
            return anywhere | {"fail Redis over": self._stage.pair.fail_over}
        return anywhere | {
            "kill redis": partial(self.kill, "redis"),
            "restart Redis": partial(self.kill, "redis", signal.SIGTERM),
            "fill the disk": self.fill_disk,
            "cut off the append-only file": partial(self.kill_everything, self._cut_off_file),
            "use up ClickHouse's memory": self.use_up_memory,
            "flood another site": self.flood,
        }

    def kill(self, name, how=signal.SIGKILL):
        if name == "clickhouse" and (listener := self._stage.listener):
            listener.stop(how)
            listener.start()
        else:
            self._process(name).send_signal(how)

    def freeze(self, name, seconds=None):
        with self._frozen(self._process(name)):
            time.sleep(seconds or self._random.uniform(0.5, 5))

    def lose_answer(self):
        with self._stage.relay.holding("answer") as held:
            held.drop()

    def delay_insert(self):
        """As from a loader that wakes after the server has lost its tokens."""
        with self._stage.relay.holding("request"), self._frozen(self._stage.spare.children("loader")[0]):
            time.sleep(5)  # the other loader takes the batch over
            if listener := self._stage.listener:
                listener.stop(signal.SIGKILL)
                self._discard_tokens()
                listener.start()

    def lose_part(self):
        self._catch_up()  # or the held insert could be a repair, of the hits alone
        tables = self._random.sample(STAMPED, self._random.randint(1, len(STAMPED)))
        with self._frozen(self._process("loader")), self._stage.relay.holding("answer"):
            self._stage.kill_everything()
        for table in tables:
            parts = parts_at(self._folders[table].iterdir())
            newest = max(parts, key=lambda part: (part.last, -part.first))
            if newest.first == newest.last:  # or else a merge has it already
                shutil.rmtree(newest.folder)
        self._stage.start_again()

    def cut_power(self):
        with self._stage.relay.holding("answer"):
            self._stage.kill_everything()
        self._discard_tokens()
        self._stage.start_again()

    def fill_redis(self):
        redis = self._stage.redis
        [limit] = redis.config_get("maxmemory").values()
        redis.config_set("maxmemory", 1)
        time.sleep(self._random.uniform(1, 3))
        redis.config_set("maxmemory", limit)

    def empty_redis(self):
        self._catch_up()  # half of a batch that an earlier fault left could not be completed without it
        held, _ = self._stage.redis.pipeline().xread(dict.fromkeys(lane.LIVE.streams, 0)).flushdb().execute()
        hits = [
            hit for _, entries in held for _, entry in entries for hit in lane.decode(entry[b"entry"]).hits
        ]
        self.emptied |= {int(hit.title) for hit in hits if hit.title.isdigit()}

    def fill_disk(self):
        """For real on a file system of the drill's own. Elsewhere, the kernel refuses the servers' writes."""
        if self._own_disk:
            with tempfile.TemporaryFile(dir=self._stage.data, buffering=0) as filler:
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

    def use_up_memory(self):
        """By queries that grow until they are refused."""
        greedy = (
            "SELECT groupArray(range(number % 1000)) FROM numbers(10000000) SETTINGS max_block_size = 1000"
        )
        deadline = time.monotonic() + 3
        while time.monotonic() < deadline:
            with suppress(ClickHouseError):
                self._stage.install.clickhouse.command(greedy)

    def flood(self):
        with httpx.Client(base_url=self._stage.server.url, timeout=60) as http:
            for hits, headers in islice(self._flood, 50):
                with suppress(httpx.TransportError):
                    http.post("/hit", json=hits, headers=headers)

    def kill_everything(self, meanwhile=lambda: None):
        self._stage.kill_everything()
        meanwhile()
        self._stage.start_again()

    def _catch_up(self):
        """Until the hits that wait now are stored."""

        def oldest():
            return oldest_entry(self._stage.redis, lane.LIVE, lane.KINDS, range(lane.LIVE.shards))

        now = time.time() * 1000
        eventually(lambda: (oldest() or now + 1) > now, 180)

    def _cut_off_file(self):
        """In the middle of a write that was therefore never acknowledged."""
        newest = max(self._stage.data.glob("redis/appendonlydir/*.incr.aof"), key=os.path.getmtime)
        with newest.open("ab") as file:
            file.write(b"*1\r\n$5\r\nMULTI\r\n*5\r\n$4\r\nXADD\r\n$22\r\n{footfall}:li")

    def _discard_tokens(self):
        """ClickHouse never syncs them."""
        logs = list(self._stage.tables.glob("*/*/deduplication_logs/*"))
        assert logs
        for log in logs:
            log.write_bytes(b"")

    def _process(self, name):
        return self._random.choice(self._stage.processes(name))

    @contextmanager
    def _frozen(self, process):
        process.suspend()
        try:
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                process.resume()
