import pytest

from tests.failover import Failover
from tests.outages.small_disk import SmallDisk


@pytest.fixture(autouse=True)
def _redis_on_path(settings):
    """The shared install puts its Redis on PATH, so that no test here installs another."""


@pytest.fixture
def pair(settings, tmp_path):
    with Failover(tmp_path) as pair:
        yield pair


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "disk", megabytes=100) as disk:
        yield disk
