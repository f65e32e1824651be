"""Things that befall a loader in mid-batch."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from footfall.load.inserts import Inserts


@contextmanager
def frozen(loader, before):
    """The loader starts a round, and stands still before this step of its inserts until the block ends."""
    step, reached, thawed = getattr(Inserts, before), Event(), Event()

    def waiting(*arguments):
        if not reached.is_set():
            reached.set()
            assert thawed.wait(60)
        return step(*arguments)

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.setattr(Inserts, before, waiting)
        running = thread.submit(loader.load_round)
        assert reached.wait(60)
        patch.setattr(loader._leases, "renew", lambda owner: [])
        loader._leases.give_up(loader._session.id)
        try:
            yield
        finally:
            thawed.set()
        running.result()
