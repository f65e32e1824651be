"""`footfall import`: page views from access logs."""

import itertools
import resource
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

# What can become of a line, in the table's order.
OUTCOMES = {
    "stored": "imported as page views",
    "duplicate": "skipped: imported before",
    "asset": "skipped: asset or download",
    "robot": "skipped: robot",
    "not_get": "skipped: not a GET request",
    "unsuccessful": "skipped: redirect or error",
    "wrong_host": "skipped: another site's host",
    "excluded_path": "skipped: path that the site leaves out",
    "excluded_address": "skipped: address that the site leaves out",
    "blocked_referrer": "skipped: referrer that the site blocks",
    "malformed": "skipped: request that names no page",
    "bad_time": "skipped: time before 2000, in the future or unreadable",
    "bad_address": "skipped: client that is no IP address",
    "unreadable": "skipped: not in the common or combined format",
    "set_aside": "set aside: could not be loaded",
}


@click.command("import")
@click.argument(
    "names",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(True, dir_okay=False, allow_dash=True),
)
@click.option("--site", "site_id", required=True, metavar="ID", help="The site whose logs these are.")
@click.option("--host", default="", help="Which of the site's hosts served them. Default: its first.")
def import_logs(names: tuple[str, ...], site_id: str, host: str) -> None:
    """Import page views from nginx or Apache access logs.

    Files are in the common or combined format, plain or gzipped, in any order; - is standard input. A line
    that was imported before is not counted again.
    """
    from .. import disk
    from ..app import opened
    from ..buffer import day_keys
    from ..counters.marks import request_rebuild
    from ..enrich.hosts import HostSet, canonical_host
    from ..load import past
    from ..load.logs.file import LogFile
    from ..load.logs.views import Views
    from ..process import tune

    with opened() as install, ExitStack() as stack:
        site = install.site(site_id)
        if host and (host := canonical_host(host)) not in HostSet(site.hosts):
            raise click.ClickException(f"{host} is not one of the site's hosts: {', '.join(site.hosts)}.")
        key_of_day = partial(day_keys.for_imports, install.redis, site.id)
        views = Views(site, install.settings, install.cdn(), key_of_day, host)
        _allow_open_files(len(names))
        bar = stack.enter_context(
            click.progressbar(itertools.count(), _size(names), "Importing", file=sys.stderr)
        )
        files = [
            LogFile(
                "Standard input" if name == "-" else name,
                stack.enter_context(click.open_file(name, "rb")),
                bar.update,
            )
            for name in dict.fromkeys(names)
        ]
        tune(install.budget)
        hits = disk.while_there_is_room(install.settings, views.of(files))
        outcomes = past.store(install, site.id, hits) + views.skipped
        request_rebuild(install, site.id)

    click.echo(_table(outcomes))
    for file in files:
        if file.unreadable:
            click.echo(f"{file.name}: the first unreadable line is line {file.first_unreadable}.", err=True)
    if views.behind_proxy[True] > views.behind_proxy[False]:
        click.echo(
            "Most page views have a proxy's or a private address, not the visitor's. Log X-Forwarded-For "
            "after the user agent, and list the proxy in FOOTFALL_TRUSTED_PROXIES.",
            err=True,
        )
    if damaged := [f"{file.name} is damaged ({file.damage})." for file in files if file.damage]:
        advice = "The lines before the damage are counted above. Import a whole copy to add the rest."
        raise click.ClickException(" ".join([*damaged, advice]))


def _size(names: tuple[str, ...]) -> int | None:
    """None where a pipe is among them."""
    if all(name != "-" and Path(name).is_file() for name in names):
        return sum(Path(name).stat().st_size for name in set(names))
    return None


def _allow_open_files(count: int) -> None:
    """Files are merged by time, so all are open at once, and years of rotations exceed the usual limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft + count, hard), hard))


def _table(outcomes: Counter[str]) -> str:
    rows = [(outcomes[name], text) for name, text in OUTCOMES.items() if outcomes[name] or name == "stored"]
    rows.append((outcomes.total(), "lines in all"))
    width = len(f"{outcomes.total():,}")
    return "\n".join(f"{count:>{width},}  {text}" for count, text in rows)
