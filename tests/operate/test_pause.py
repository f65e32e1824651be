"""Holding the loading still."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import Context

import pytest
from msgspec.structs import replace

from footfall.buffer.batches import PAUSE
from footfall.buffer.status import status
from footfall.install import Install
from footfall.load import past
from footfall.load.loader import Loader
from footfall.operate import pause
from footfall.operate.pause import Pause
from tests.load.mishaps import frozen
from tests.operate.acting import append, paths, rows, views
from tests.serving import eventually


@pytest.fixture(autouse=True)
def _short_lease(monkeypatch):
    monkeypatch.setattr(pause, "LEASE_SECONDS", 2)


def test_a_sealed_batch_is_finished_first_and_its_late_loader_adds_nothing(empty, site, admit):
    append(empty, admit(site, *views("/sealed")))
    late = Loader(empty)
    with frozen(late, before="add_hits"):
        append(empty, admit(site, *views("/waiting")))
        held = ExitStack()
        held.enter_context(Pause(empty).held())
        assert (paths(empty), status(empty.redis).backlog_hits) == (["/sealed"], 1)
    with held:
        late.drain()
        assert paths(empty) == ["/sealed"]
        assert rows(empty, "SELECT sum(pageviews) FROM footfall.summaries WHERE dimension = ''") == [(1,)]
    late.drain()
    assert paths(empty) == ["/sealed", "/waiting"]


def test_an_import_waits_out_a_pause_that_outlasts_its_lease(empty, site, admit):
    with ThreadPoolExecutor(1) as thread:
        with Pause(empty).held() as held:
            importing = thread.submit(past.store, empty, site.id, admit(site, *views("/logged")))
            time.sleep(2.5)
            assert (importing.done(), paths(empty)) == (False, [])
            held.confirm()
        assert importing.result()[past.STORED] == 1


def test_a_second_pause_is_refused(empty):
    with Pause(empty).held(), pytest.raises(ValueError, match="Another backup"):
        Context().run(ExitStack().enter_context, Pause(empty).held())  # as another command would


def test_a_pause_gives_way_before_the_buffer_is_full(empty, site, admit):
    with closing(Install(replace(empty.settings, buffer_mb=1))) as small, Pause(small).held() as held:
        append(small, admit(site, *views("/", title="x" * 300)) * 1800)
        eventually(lambda: not small.redis.exists(PAUSE))
        with pytest.raises(ValueError, match="FOOTFALL_BUFFER_MB"):
            held.confirm()
