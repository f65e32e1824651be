"""Starting, and doing nothing."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import psutil

from tests.serving import CHROME, FOOTFALL, Server

IDLE_SECONDS = 30


def family(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def measure(folder: Path) -> Iterator[tuple[str, str]]:
    began = time.perf_counter()
    subprocess.run([*FOOTFALL, "--help"], capture_output=True, check=True)
    yield "footfall --help", f"{time.perf_counter() - began:.2f} s"

    server = Server(folder)
    with server:  # the first start may install Redis
        hit = {"site": server.add_site(), "url": "https://example.com/"}
    began = time.perf_counter()
    with server:
        yield "serve is ready", f"{time.perf_counter() - began:.1f} s"
        httpx.post(f"{server.url}/hit", json=hit, headers={"user-agent": CHROME}).raise_for_status()
        time.sleep(15)
        processes = family(server)
        used = -sum(sum(process.cpu_times()[:2]) for process in processes)
        time.sleep(IDLE_SECONDS)
        used += sum(sum(process.cpu_times()[:2]) for process in processes)
        yield "idle, of one core", f"{used / IDLE_SECONDS:.1%}"
        memory = sum(process.memory_full_info().pss for process in processes)
        yield "idle memory (PSS, all processes)", f"{memory / 1e6:.0f} MB"
