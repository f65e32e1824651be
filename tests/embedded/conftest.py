from contextlib import closing

import httpx
import pytest

from footfall.embedded import services
from footfall.settings import Settings
from footfall.store.client import connect
from footfall.store.migrate import migrate


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """An embedded install, even when the other tests run against external servers."""
    with services(Settings(data_dir=str(tmp_path_factory.mktemp("embedded")))) as running:
        yield running


@pytest.fixture(scope="module")
def owner(embedded):
    with closing(connect(embedded.clickhouse_url)) as client:
        migrate(client, embedded)
        yield client


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client
