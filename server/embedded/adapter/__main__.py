"""Runs in the engine's data folder: `python -m footfall.embedded.adapter LOGIN_FILE ENGINE_MB ANALYST_MB`."""

import os
import signal
import sys
import threading
from pathlib import Path

# chdb imports these wherever they are installed. Nothing here needs them, and they are large.
sys.modules.update(dict.fromkeys(["numpy", "pandas", "polars", "pyarrow"]))  # type: ignore[arg-type]
# Both before any thread exists. Where cores are short, acknowledging hits comes before querying them.
os.nice(10)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # so that only `sigwait` receives it

ROOMY_MB = 2048


def main(login_file: str, memory_mb: str, analyst_memory_mb: str) -> None:
    # The allocator keeps freed memory for 5 seconds, which is faster, but counts against the engine's limit.
    if int(memory_mb) < ROOMY_MB:
        os.environ.setdefault("JE_MALLOC_CONF", "dirty_decay_ms:0")  # read when chdb is imported
    from ..login import Login
    from .engine import Engine
    from .errors import QueryError
    from .library import release_pages
    from .server import Server

    try:
        with (
            Engine(int(memory_mb), int(analyst_memory_mb)) as engine,
            Server(engine, Login.read(Path(login_file))) as server,
        ):
            release_pages()
            threading.Thread(target=server.serve_forever, args=[None], daemon=True).start()
            threading.Thread(target=engine.watch_merges, daemon=True).start()
            signal.sigwait([signal.SIGTERM])
    except (QueryError, RuntimeError, OSError) as error:
        sys.exit(str(error))


main(*sys.argv[1:])
