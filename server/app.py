"""Opens an install for a command: starts what is embedded, and brings the schema up to date."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from .embedded import services
from .install import Install
from .load.views import install_views
from .operate.backfill import fill_visits
from .operate.watchdog import watched
from .settings import Settings
from .store.migrate import migrate


@contextmanager
def opened(settings: Settings | None = None) -> Iterator[Install]:
    with (
        services(settings or Settings.from_environment()) as running,
        watched(running),
        closing(Install(running)) as install,
    ):
        prepare(install)
        yield install


def prepare(install: Install) -> None:
    migrate(install.clickhouse, install.settings)
    install_views(install.clickhouse, install.settings)
    install.publish_sites()
    fill_visits(install)
