"""Loads that take memory, and a gauge of what all of an install's processes take together."""

import json
import socket
import time
from contextlib import suppress
from random import Random
from threading import Event, Thread

import httpx
import psutil

from footfall.collect.wire import MAX_HITS
from tests.serving import CHROME

_ROLES = ("keeper", "adapter", "redis-server", "roles.worker", "roles.loader", "load.past", "footfall")


class Peak:
    """`with Peak(server) as peak:` samples the summed PSS of its processes, and of commands run meanwhile."""

    def __init__(self, server, seconds=0.1):
        self._seconds = seconds
        self.megabytes, self.parts = 0, {}
        self._folder = server.wanted.data_dir
        self._ended = Event()
        self._sampling = Thread(target=self._sample, daemon=True)

    def __enter__(self):
        self._sampling.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._sampling.join()

    def _sample(self):
        roles = {}  # by process; None for one that is not the server's
        while not self._ended.wait(self._seconds):
            parts = {}
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if process not in roles or time.time() - process.create_time() < 3:  # it may yet exec
                        roles[process] = self._role(process)
                    if role := roles[process]:
                        parts[role] = parts.get(role, 0) + process.memory_full_info().pss / 2**20
            if sum(parts.values()) > self.megabytes:
                self.megabytes, self.parts = sum(parts.values()), parts

    def _role(self, process):
        # Redis overwrites its environment, so its parent's has to tell.
        if not any(self._folder in each.environ().values() for each in (process, process.parent()) if each):
            return None
        return next((role for role in _ROLES if role in " ".join(process.cmdline())), "other")


def post(http, hits, path="/hit", **headers):
    """Until it is taken, as the tracker does."""
    body, deadline = json.dumps(hits, ensure_ascii=False), time.monotonic() + 120
    while (answer := http.post(path, content=body, headers=headers)).status_code == 503:
        assert time.monotonic() < deadline, answer.text
        time.sleep(0.2)
    return answer.raise_for_status()


def novel_requests(site_id, seed=7):
    """Full requests in which everything is new, without end: each one's hits and headers."""
    random = Random(seed)

    def text(length):
        return random.randbytes(length // 2).hex()

    def hit():
        fields = {name: text(40) for name in ("visitor", "title", "id", "name", "article", "user")}
        url = f"https://example.com/{text(400)}?utm_source={text(20)}"
        referrer = f"https://{text(20)}.example.org/{text(100)}"
        return fields | {"site": site_id, "url": url, "referrer": referrer, "props": {text(20): text(50)}}

    while True:
        address = socket.inet_ntoa(b"\x7b" + random.randbytes(3))
        headers = {"user-agent": f"{CHROME} XWEB/{random.getrandbits(900)}", "x-forwarded-for": address}
        yield [hit() for _ in range(MAX_HITS)], headers


def send_long_visit(server, site_id, hits):
    """One visit whose every row repeats the longest source and entry page that are allowed."""
    long = "长" * 300
    tags = "&".join(f"utm_{name}={long}" for name in ("source", "medium", "campaign", "term", "content"))
    first = {"url": f"https://example.com/{long * 3}?{tags}", "referrer": f"https://example.org/{long * 3}"}
    common, headers = {"site": site_id, "visitor": "v"}, {"user-agent": CHROME}
    with httpx.Client(base_url=server.url, timeout=60) as http:
        post(http, common | first, **headers)
        for start in range(1, hits, 40):
            numbers = range(start, min(start + 40, hits))
            pages = [{"url": f"https://example.com/{n}{long * 3}", "title": f"{n}{long}"} for n in numbers]
            post(http, [common | page for page in pages], **headers)
