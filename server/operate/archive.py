"""A backup's file: a ZIP of Zstandard members, whose manifest is written last and so marks it as whole."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from compression.zstd import ZstdError
from contextlib import contextmanager
from datetime import datetime
from typing import IO

import msgspec
from msgspec import Struct

from ..store.migrate import NewerFormat

FORMAT = 2  # of the file's layout; the tables' own format is the list of migrations
_MANIFEST = "manifest.json"


class SavedLane(Struct):
    name: str
    state: dict[str, str]
    expires_ms: int  # negative for never
    streams: Sequence[str] = ("stream", "visits", "aside")  # format 1 had these, and did not list them


class _Versioned(Struct):
    format: int


class Manifest(_Versioned):
    began: datetime
    migrations: list[str]
    retention_days: int
    tables: dict[str, list[str]]  # the ids of each one's partitions
    lanes: list[SavedLane]
    visit_retention_days: int = 0


class Archive:
    def __init__(self, members: zipfile.ZipFile) -> None:
        self._members = members

    def writing(self, name: str) -> IO[bytes]:
        """Of several members with one name, the last is read."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Duplicate name")
            return self._members.open(name, "w", force_zip64=True)

    def reading(self, name: str) -> IO[bytes]:
        """Its checksum is tested at its end."""
        if name not in self._members.namelist():
            raise zipfile.BadZipFile(f"it has no {name}")
        return self._members.open(name)

    def finish(self, manifest: Manifest) -> None:
        # Deflated, so that any unzip can show it.
        text = msgspec.json.format(msgspec.json.encode(manifest))
        self._members.writestr(_MANIFEST, text, zipfile.ZIP_DEFLATED)

    def manifest(self) -> Manifest:
        with self.reading(_MANIFEST) as member:
            text = member.read()
        if (found := msgspec.json.decode(text, type=_Versioned).format) > FORMAT:
            raise NewerFormat(f"This backup was written by a newer Footfall (format {found}). Upgrade.")
        return msgspec.json.decode(text, type=Manifest)


@contextmanager
def created(file: IO[bytes]) -> Iterator[Archive]:
    """The file may be a pipe."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_ZSTANDARD, compresslevel=1) as members:
        yield Archive(members)


@contextmanager
def opened(file: IO[bytes]) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(file) as members:
            yield Archive(members)
    except (zipfile.BadZipFile, ZstdError, EOFError, msgspec.DecodeError) as error:
        raise ValueError(f"This is not a whole Footfall backup: {error}.") from error
