"""A real file system that a test may fill: a tmpfs in a mount namespace, which ends with the test."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.serving import FOOTFALL, Server

_MOUNT = 'mount -t tmpfs -o "size=$1m" tmpfs "$0" && echo mounted && read _'


class SmallDisk:
    def __init__(self, folder, megabytes):
        self._folder, self._megabytes = folder, megabytes

    def __enter__(self):
        self._folder.mkdir()
        command = ["unshare", "-rm", "sh", "-c", _MOUNT, self._folder, str(self._megabytes)]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        if self._holder.stdout.readline() != "mounted\n":
            self._holder.communicate()
            pytest.fail("This test needs `unshare -rm`: allow unprivileged user namespaces, or run as root")
        self.path = Path(f"/proc/{self._holder.pid}/root{self._folder}")  # as seen from outside
        return self

    def __exit__(self, *_):
        self._holder.communicate()

    def server(self, **settings):
        """One whose data folder is on this disk."""
        enter = ["nsenter", "--target", str(self._holder.pid), "--user", "--mount", "--preserve-credentials"]
        data = str(self._folder / "data")
        return Server(self._folder.parent, program=[*enter, *FOOTFALL], data_dir=data, **settings)

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def fill(self, leaving=0):
        """As another program would."""
        assert shutil.disk_usage(self.path).total == self._megabytes << 20, "this is not the small disk"
        with (self.path / "filler").open("ab", buffering=0) as filler:
            try:
                while (excess := self.free - leaving) > 0:
                    os.write(filler.fileno(), bytes(min(excess, 1 << 20)))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def empty(self):
        (self.path / "filler").unlink()
