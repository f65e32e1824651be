"""Undoes the parts that were written since a write may have failed.

chdb ignores a failed write(), as on a disk that fills in mid-merge: it commits the damaged part and reports
success. It does count the failures. So a part is trusted only once that count was seen to be zero after it.
"""

import os
import shutil
import sys
from collections.abc import Callable
from glob import glob
from threading import Lock

from .parts import parts_at

FAILED_WRITES = (
    "SELECT sum(value) FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
)
# A merge's sources stay for 30 seconds (`old_parts_lifetime`), and it has to be checked before they go.
CHECK_SECONDS = 5
_FOLDERS = "data/store/*/*/*_*_*_*"


class Checkpoint:
    def __init__(self, ask: Callable[[str], str]) -> None:
        self._ask = ask
        self._trusted = glob(_FOLDERS)  # noqa: PTH207
        self._lock = Lock()

    def advance(self) -> None:
        """Trust all that is written so far. If a write has failed, this process becomes the rollback."""
        with self._lock:
            written = glob(_FOLDERS)  # noqa: PTH207
            if int(self._ask(FAILED_WRITES)):
                # Nothing else stops every thread of the engine at once.
                os.execv(sys.executable, [sys.executable, "-Pm", __name__, *self._trusted])
            self._trusted = written


def _roll_back(trusted_folders: list[str]) -> None:
    trusted, present = parts_at(trusted_folders), parts_at(glob(_FOLDERS))  # noqa: PTH207
    kept = set(trusted) & set(present)
    irreplaceable = [part for part in trusted if part not in kept and not part.is_within(kept)]
    for part in set(present) - kept:
        if not any(source.is_within([part]) for source in irreplaceable):
            shutil.rmtree(part.folder.rename(part.folder.with_name(f"tmp_undone_{part.folder.name}")))


if __name__ == "__main__":
    _roll_back(sys.argv[1:])
    sys.exit("A write to the disk failed. What was not yet acknowledged is undone, and will be loaded again.")
