"""The API, sign-in, share links and the dashboard's pages."""

from starlette.routing import BaseRoute

from ..counters import endpoints as counters
from ..install import Install
from . import pages
from .gateway import Gateway
from .table import ENDPOINTS


def routes(install: Install) -> list[BaseRoute]:
    """They end with a JSON 404 for all of /api/, so other routes under it go before them."""
    return [*counters.routes(install), *Gateway(install).routes(ENDPOINTS), *pages.routes()]
