"""The operator's own files, which are kept in the data folder and laid over the location database."""

import logging
import shutil
import time
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from socket import AF_INET, AF_INET6, inet_pton
from tempfile import NamedTemporaryFile

from ..data_folder import data_folder
from ..hit import Network, Place
from ..settings import Settings
from .xdb import Xdb, is_xdb
from .zx import Zx, is_zx

log = logging.getLogger(__name__)

# One file of each kind is kept, under this name. A later one here covers an earlier one.
NAMES = ("ip2region-ipv4.xdb", "ip2region-ipv6.xdb", "ipv6wry.db")
FRESH_SECONDS = 2
_IPV4_AS_IPV6 = 0xFFFF  # the upper bits of ::ffff:0:0/96


def folder_of(settings: Settings) -> Path:
    return data_folder(settings) / "geo"


def installed(folder: Path) -> list[Path]:
    return [folder / name for name in NAMES if (folder / name).exists()]


def open_file(path: Path) -> Xdb | Zx:
    """The file is mapped, so workers share its pages. Raises ValueError with a reason."""
    with path.open("rb") as file:
        start = file.read(4)
        if not (is_xdb(start) or is_zx(start)):
            raise ValueError("it is neither an .xdb of ip2region nor ZX's ipv6wry.db")
        content = mmap(file.fileno(), 0, access=ACCESS_READ)
    return Xdb(content) if is_xdb(start) else Zx(content)


def add(folder: Path, source: Path) -> tuple[Path, int]:
    """Check all of a file, and keep a copy. Returns the copy, and how many of its ranges have a province."""
    try:
        reader = open_file(source)
        placed = sum(1 for place in reader.places() if place.province)
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot use {source}: its texts are damaged.") from error
    except ValueError as error:
        raise ValueError(f"Cannot use {source}: {error}.") from error
    if not placed:
        raise ValueError(
            f"Cannot use {source}: it names no Chinese province in a layout that Footfall knows."
        )

    name = "ipv6wry.db" if isinstance(reader, Zx) else f"ip2region-ipv{reader.version}.xdb"
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)  # root may add a file for a service that runs as another user
    # Running collectors have the old file mapped: writing into it would crash them, and renaming does not.
    with NamedTemporaryFile(dir=folder, suffix=".new", delete=False) as file:
        draft = Path(file.name)
    try:
        shutil.copyfile(source, draft)
        draft.chmod(0o644)
        return draft.replace(folder / name), placed
    finally:
        draft.unlink(missing_ok=True)


class Overlays:
    """The files in a folder, opened again whenever one is added, replaced or removed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._readers: list[Xdb | Zx] = []
        self._opened: dict[Path, tuple[int, int]] = {}
        self._fresh_until = 0.0

    def over(self, place: Place, address: str) -> Place:
        """`place`, with whatever the files know better."""
        if time.monotonic() >= self._fresh_until:
            self._refresh()
        if not self._readers:
            return place
        version, number = _parse(address)
        for reader in self._readers:
            if reader.version == version:
                with suppress(ValueError):  # damaged since it was added: that must not lose the hit
                    place = _cover(place, reader.locate(number))
        return place

    def _refresh(self) -> None:
        self._fresh_until = time.monotonic() + FRESH_SECONDS
        found = {}
        for name in NAMES:
            with suppress(OSError):
                status = (self._folder / name).stat()
                found[self._folder / name] = status.st_ino, status.st_mtime_ns
        if found == self._opened:
            return
        readers = []
        for path in found:
            try:
                readers.append(open_file(path))
            except (OSError, ValueError) as error:
                log.warning("The location file %s is not used: %s", path, error)
        self._opened, self._readers = found, readers


def _parse(address: str) -> tuple[int, int]:
    """The IP version, and the address as a number."""
    if ":" not in address:
        return 4, int.from_bytes(inet_pton(AF_INET, address))
    number = int.from_bytes(inet_pton(AF_INET6, address.partition("%")[0]))
    return (4, number & 0xFFFFFFFF) if number >> 32 == _IPV4_AS_IPV6 else (6, number)


def _cover(under: Place, over: Place) -> Place:
    """Where `over` knows less, `under` stays."""
    if not over.country or (not over.province and under.country not in ("", over.country)):
        return under
    network: Network
    if under.network == "data_center":  # these files often name the carrier that connects a cloud
        isp, network = under.isp or over.isp, under.network
    else:
        isp, network = over.isp or under.isp, over.network or under.network
    if over.province in ("", under.province):
        city = (over.province and over.city) or under.city
        return Place(over.country, under.province, city, isp, network)
    return Place(over.country, over.province, over.city, isp, network)
