"""`footfall sql`: read-only SQL for analysts."""

import os
import re
import sys
from typing import IO

import click

from ..settings import Settings

NO_ANALYST = (
    "With an external ClickHouse, this needs a login that cannot read the accounts and tokens. "
    "Add the login `analyst` from docker/clickhouse/users.xml, or have an administrator run:\n\n"
    "    CREATE USER analyst IDENTIFIED BY 'PASSWORD' DEFAULT DATABASE footfall\n"
    "        SETTINGS readonly = 1, cancel_http_readonly_queries_on_client_close = 1;\n"
    "    GRANT SELECT, SHOW, dictGet ON footfall.* TO analyst;\n\n"
    "Then set FOOTFALL_ANALYST_URL to its URL, such as https://analyst:PASSWORD@HOST:8443."
)
# The last bytes are held back, because an error in the middle of a result arrives as its end.
HELD_BYTES = 1 << 16


@click.command()
@click.argument("query", required=False)
@click.option(
    "--format",
    default="PrettyCompact",
    metavar="F",
    help="Any ClickHouse output format, such as CSV, CSVWithNames, JSON or Parquet. Default: a table.",
)
@click.option("--url", is_flag=True, help="Print the analysts' connection URL.")
def sql(query: str | None, format: str, url: bool) -> None:
    """Run a read-only QUERY and print its result. With - as QUERY, read it from standard input."""
    if url == (query is not None):
        raise click.UsageError("Give either a QUERY or --url.")
    if query == "-":
        query = sys.stdin.read()
    if not re.fullmatch(r"\w+", format, re.ASCII):
        raise click.BadParameter("give a ClickHouse format's name, such as CSV.", param_hint="--format")
    if query is not None and not query.strip():
        raise click.UsageError("The query is empty.")

    from ..app import opened

    given = Settings.from_environment()
    if given.clickhouse_url and not given.analyst_url:
        raise click.ClickException(NO_ANALYST)
    with opened(given) as install:
        if query is not None:
            _run(install.settings.analyst_url, query, format, sys.stdout.buffer)
            return
        click.echo(install.settings.analyst_url)
    if not given.clickhouse_url:
        click.echo("This URL answers only while `footfall serve` runs, and only on this machine.", err=True)


def _run(url: str, query: str, format: str, output: IO[bytes]) -> None:
    from contextlib import closing

    from clickhouse_connect.driver.exceptions import ClickHouseError
    from urllib3.exceptions import HTTPError

    from ..store.client import connect

    # Unlike a second FORMAT clause, the header is no error when the query names a format itself.
    headers = {"X-ClickHouse-Format": format}
    held = b""
    try:
        with closing(connect(url)) as client:
            client.database = "footfall"
            with client.raw_stream(query, transport_settings=headers) as result:
                while piece := result.read1(1 << 20):  # type: ignore[union-attr]
                    held += piece
                    output.write(held[:-HELD_BYTES])
                    held = held[-HELD_BYTES:]
        output.write(held)
        output.flush()
    except ClickHouseError as error:
        raise click.ClickException(_reason(str(error))) from None
    except HTTPError as error:
        _, *ending = held.split(b"\r\n__exception__\r\n")
        said = ending[-2].decode(errors="replace") if len(ending) > 1 else str(error)
        raise click.ClickException(f"The result is incomplete. {_reason(said)}") from None
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())


def _reason(message: str) -> str:
    """The server's own words, without the client's wrapping or the parser's list of every keyword."""
    found = re.search(r"DB::Exception: (.*?)( Expected one of: .*| \(for url .*|\n\d+ \w+)?\Z", message, re.S)
    return found[1] if found else message
