from contextlib import closing

import pytest

from footfall.app import prepare
from footfall.embedded import services
from footfall.install import Install
from footfall.operate import tables
from footfall.settings import Settings
from footfall.sites import Site


@pytest.fixture(scope="module")
def _spare(settings, tmp_path_factory):
    """These tests pause, fill and wipe a whole install, so they never use the one that others share."""
    wanted = Settings(data_dir=str(tmp_path_factory.mktemp("spare")))
    with services(wanted) as running, closing(Install(running)) as install:
        prepare(install)
        yield install


@pytest.fixture
def empty(_spare):
    _spare.redis.flushall()
    for table in tables.find(_spare.clickhouse).keys() - {"footfall_private.migrations"}:
        _spare.clickhouse.command(f"TRUNCATE TABLE {table}")
    prepare(_spare)
    return _spare


@pytest.fixture
def site(empty):
    return empty.save_site(Site(name="Example", hosts=("example.com",)))
