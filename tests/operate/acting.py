"""Things that these tests do to an install."""

import os
import subprocess
import time

from footfall.buffer.batches import Batches
from footfall.buffer.lane import LIVE
from tests.serving import FOOTFALL


def environment(settings):
    return {k: v for k, v in os.environ.items() if not k.startswith("FOOTFALL_")} | settings.environment()


def footfall(settings, *arguments, status=0, stdin=b""):
    """All that the command printed."""
    command = [*FOOTFALL, *map(str, arguments)]
    done = subprocess.run(command, env=environment(settings), input=stdin, capture_output=True, timeout=240)
    said = (done.stdout + done.stderr).decode()
    assert (done.returncode, "Traceback" in said) == (status, False), said
    return said


def append(install, hits, lane=LIVE):
    assert Batches(install.redis, lane).append(hits, {}, int(time.time()), 1 << 30)


def rows(install, sql, *parameters):
    return [tuple(row) for row in install.clickhouse.query(sql, parameters or None).result_rows]


def paths(install):
    return [path for (path,) in rows(install, "SELECT path FROM footfall.hits ORDER BY path")]


def views(*paths, **fields):
    return [{"url": f"https://example.com{path}", **fields} for path in paths]
