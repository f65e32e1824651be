import pytest
from msgspec.structs import replace

from tests.web.conftest import clients, web

__all__ = ["clients", "web"]


@pytest.fixture
def site(install, site):
    """With public counters, which go off again so that later publishers have less to rebuild."""
    yield install.save_site(replace(site, public_counters=True, keep_parameters=("doc",)))
    if install.sites.get(site.id):
        install.save_site(site)
