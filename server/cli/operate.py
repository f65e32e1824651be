"""`doctor`, `backup`, `restore`, `aside` and `erase`."""

import os
import shutil
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..install import Install

_COLORS = {"ok": "green", "warning": "yellow", "fault": "red"}


@contextmanager
def _as_it_is() -> Iterator[Install]:
    """Nothing is migrated, so that a backup can come before an upgrade and a check changes nothing."""
    from ..embedded import services
    from ..install import Install
    from ..operate.watchdog import watched
    from ..roles import start_logging
    from ..settings import Settings

    start_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end the pause, and leave no partial file
    with (
        services(Settings.from_environment()) as running,
        watched(running),
        closing(Install(running)) as install,
    ):
        yield install


@click.command()
def doctor() -> None:
    """Check the servers, the loader and the data. Exits with 1 on a fault."""
    from ..embedded import ServiceError, services
    from ..install import Install
    from ..operate.doctor import START_SECONDS, examine
    from ..roles import start_logging
    from ..settings import Settings

    start_logging()
    faulty, unstarted = False, dict[str, ServiceError]()
    with (
        services(Settings.from_environment(), START_SECONDS, unstarted) as running,
        closing(Install(running)) as install,
    ):
        for level, topic, text in examine(install, unstarted):
            click.echo(f"{click.style(level.ljust(7), fg=_COLORS[level])}  {topic:<10}  {text}")
            faulty |= level == "fault"
    sys.exit(faulty)


@click.command()
@click.argument("name", metavar="FILE", type=click.Path(dir_okay=False, allow_dash=True))
def backup(name: str) -> None:
    """Write everything to FILE, or with - to standard output. Collection goes on meanwhile."""
    from ..operate.backup import back_up

    with _output(name) as file, _as_it_is() as install:
        back_up(install, file, _progress("Saving"))
    click.echo("The backup is complete. It holds accounts and secrets, so keep it private.", err=True)


@contextmanager
def _output(name: str) -> Iterator[IO[bytes]]:
    """A file takes its name only once it is whole and on disk, so a failure never costs an earlier backup."""
    if name == "-":
        if sys.stdout.isatty():
            raise click.UsageError("A backup is binary: redirect it, or name a file.")
        yield sys.stdout.buffer
        return
    path = Path(name).resolve()
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise click.UsageError(f"{name} must be an ordinary file in a folder that exists, or - for a pipe.")
    with NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", suffix=".partial", delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


@click.command()
@click.argument("file", type=click.File("rb"))
def restore(file: IO[bytes]) -> None:
    """Fill an empty install from FILE, or with - from standard input. If interrupted, run it again."""
    from ..app import prepare
    from ..disk import require_room
    from ..operate import backup, servers

    with ExitStack() as stack:
        if not file.seekable():  # a ZIP's directory is at its end
            piped, file = file, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(piped, file)
        install = stack.enter_context(_as_it_is())
        require_room(install.settings)
        for warning in servers.check(install):
            click.echo(warning, err=True)
        manifest = backup.restore(install, file, lambda: prepare(install), _progress("Restoring"))
        sites = len(install.sites.all())
    click.echo(f"Restored the backup of {manifest.began:%Y-%m-%d %H:%M} UTC. Sites: {sites:,}.", err=True)


def _progress(verb: str) -> Callable[[str, int, int], None]:
    def say(table: str, number: int, of: int) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r{verb} {table}: {number} of {of}", nl=number == of, err=True)

    return say


@click.group()
def aside() -> None:
    """List, replay or drop the entries that could not be loaded."""


@aside.command("list")
def list_entries() -> None:
    """Print each entry's id, when it was set aside, and what it holds."""
    from ..operate.aside import entries

    with _as_it_is() as install:
        for each in entries(install.redis):
            if entry := each.read():
                sites = Counter(hit.site for hit in entry.hits)
                held = ", ".join(f"site {id}: {count} hit{'s' * (count != 1)}" for id, count in sites.items())
            else:
                held = f"{len(each.encoded)} bytes that this version cannot read"
            click.echo(f"{each.id}\t{each.time:%Y-%m-%dT%H:%M:%SZ}\t{held or 'no hits'}")


@aside.command()
def replay() -> None:
    """Hand the entries back to the loader. One that fails again is set aside again."""
    from ..operate.aside import replay

    with _as_it_is() as install:
        moved, unreadable = replay(install.redis)
    click.echo(f"Entries handed back to the loader: {moved:,}.")
    if unreadable:
        raise click.ClickException(f"Entries that this version cannot read, which stay: {unreadable:,}.")


@aside.command()
@click.argument("entry_id", metavar="ID")
@click.confirmation_option(prompt="Give up the entry and its hits for good?")
def drop(entry_id: str) -> None:
    """Delete one entry."""
    from ..operate.aside import drop

    with _as_it_is() as install:
        drop(install.redis, entry_id)


@click.command()
@click.option("--site", "site_id", required=True, metavar="ID")
@click.option("--visitor", default="", metavar="ID", help="From the tracker, the visit log or SQL.")
@click.option("--user", default="", metavar="ID", help="The site's own id for the user.")
def erase(site_id: str, visitor: str, user: str) -> None:
    """Delete one person's hits and visits for good, also from the disk."""
    from ..operate import tables
    from ..operate.erase import erase
    from ..store.space import require_room_to_rewrite

    if bool(visitor) == bool(user):
        raise click.UsageError("Give either --visitor or --user.")
    with _as_it_is() as install:
        tables.require_schema(install.clickhouse)
        site = install.site(site_id)
        require_room_to_rewrite(install.clickhouse)
        click.echo("Erasing. Waiting for the old files to go can take a minute or two.", err=True)
        erased = erase(install, site, visitor=visitor, user=user)
    click.echo(f"Hits erased: {erased.hits:,}. Visits erased: {erased.visits:,}.")
    for line in erased.remains:
        click.echo(line, err=True)


COMMANDS = (doctor, backup, restore, aside, erase)
