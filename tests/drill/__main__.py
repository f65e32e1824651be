import logging
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from tests.drill.run import drill


@click.command()
@click.option("--faults", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--away", default=120, show_default=True, help="Seconds for which ClickHouse is away at the end."
)
@click.option("--disk", type=click.Path(exists=True), help="A small file system that the drill may fill up.")
@click.option("--pairs", default=1, show_default=True, help="Of installs that share the faults.")
def main(faults, seed, away, disk, pairs):
    """Random faults under load, half with embedded servers and half with external ones, side by side.

    Fails if an acknowledged hit is missing or doubled.
    """

    def run(number):
        external, share = number % 2 == 1, len(range(number, faults, 2 * pairs))

        def say(text):
            click.echo(f"{number} ({'external' if external else 'embedded'}): {text}")

        with tempfile.TemporaryDirectory(dir=None if external else disk) as folder:
            try:
                totals = drill(folder, external, share, seed + number, away, bool(disk), say)
            except Exception:
                logs = "".join(
                    f"\n{log.name}:\n{log.read_text()[-3000:]}" for log in Path(folder).rglob("*.log")
                )
                say(traceback.format_exc() + logs)
                raise
        say("".join(f"\n{total:>9,}  {what}" for what, total in totals.items()))

    with ThreadPoolExecutor(2 * pairs) as threads:
        list(threads.map(run, range(2 * pairs)))


logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)
main()
