"""The loader process: `python -m footfall.roles.loader`."""

import gc
import os
import sys

from ..enrich import memo
from ..install import Install
from ..load import service
from ..settings import Settings
from . import start_logging, stop_on_signals


def main() -> None:
    os.nice(10)  # where cores are short, acknowledging hits comes before loading them
    # clickhouse-connect imports these wherever they are installed, at a cost of 70 MB.
    sys.modules.update(dict.fromkeys(["numpy", "pandas"]))  # type: ignore[arg-type]
    start_logging()
    stopping = stop_on_signals()
    install = Install(Settings.from_environment())
    memo.limit(install.budget.memos)
    gc.freeze()
    gc.set_threshold(500_000)  # a batch is many objects and no cycles
    service.run(install, stopping)


if __name__ == "__main__":
    main()
