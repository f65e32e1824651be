"""What these tests do to a `Server`, all from outside."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.serving import CHROME, eventually


def hit(server, site_id, **fields):
    """The status, and the reason of a refusal."""
    beacon = {"site": site_id, "url": "https://example.com/", **fields}
    headers = {"user-agent": CHROME, "x-forwarded-for": "203.0.113.7"}
    answer = httpx.post(f"{server.url}/hit", json=beacon, headers=headers, timeout=30)
    return answer.status_code, answer.headers.get("x-footfall-refused")


def health(server):
    answer = httpx.get(f"{server.url}/healthz", timeout=10)
    return answer.status_code, answer.json()["status"]


def number(server, sql):
    return int(server.run("sql", sql, "--format", "TSV"))


def fails(server, *arguments):
    """All that the command printed."""
    done = subprocess.run(
        [*server.program, *arguments], env=server.env, capture_output=True, text=True, timeout=90
    )
    said = done.stdout + done.stderr
    assert (done.returncode, "Traceback" in said) == (1, False), said
    return said


def faults(server):
    """What `doctor` finds, by topic: the first line of each."""
    lines = [line.split(maxsplit=2) for line in fails(server, "doctor").splitlines()]
    return {line[1]: line[2] for line in lines if line[:1] == ["fault"]}


@contextmanager
def saying(server, words, *arguments):
    """A command's process, once it has printed these words."""
    log = server.folder / f"command-{time.monotonic_ns()}.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*server.program, *arguments], env=server.env, stdout=output, stderr=output
        ) as process,
    ):
        try:
            eventually(lambda: words in log.read_text() or process.poll() is not None)
            assert words in log.read_text()
            yield process
        finally:
            process.kill()


@contextmanager
def frozen(settings, name):
    process = psutil.Process(int(Path(settings.data_dir, f"{name}.pid").read_text()))
    process.suspend()
    try:
        yield process
    finally:
        if process.is_running():
            process.resume()
