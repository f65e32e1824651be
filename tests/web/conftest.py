import pytest

from footfall.sites import Site
from tests.serving import Server
from tests.web.clients import Clients


@pytest.fixture(scope="session")
def web(install, tmp_path_factory):
    """The web role alone, on the same Redis and ClickHouse as `install`."""
    urls = {"redis_url": install.settings.redis_url, "clickhouse_url": install.settings.clickhouse_url}
    with Server(tmp_path_factory.mktemp("web"), command="web", **urls) as server:
        yield server


@pytest.fixture
def clients(install, web):
    with Clients(install, web.url) as clients:
        yield clients


@pytest.fixture
def other_site(install):
    return install.save_site(Site(name="Other", hosts=("other.example",)))
