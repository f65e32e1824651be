"""The loader process: `python -m footfall.roles.loader`."""

import os

from ..install import Install
from ..load import service
from ..process import tune
from ..settings import Settings
from . import start_logging, stop_on_signals


def main() -> None:
    os.nice(10)  # where cores are short, acknowledging hits comes before loading them
    start_logging()
    stopping = stop_on_signals()
    install = Install(Settings.from_environment())
    tune(install.budget)
    service.run(install, stopping)


if __name__ == "__main__":
    main()
