import tempfile
from concurrent.futures import ThreadPoolExecutor

import click

from tests.drill.run import drill


@click.command()
@click.option("--faults", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--away", default=120, show_default=True, help="Seconds for which ClickHouse is away at the end."
)
@click.option("--disk", type=click.Path(exists=True), help="A small file system that the drill may fill up.")
def main(faults, seed, away, disk):
    """Random faults under load, half with embedded servers and half with external ones, side by side.

    Fails if an acknowledged hit is missing or doubled.
    """

    def run(name):
        def say(text):
            click.echo(f"{name}: {text}")

        external = name == "external"
        with tempfile.TemporaryDirectory(dir=None if external else disk) as folder:
            totals = drill(folder, external, (faults + external) // 2, seed, away, bool(disk), say)
        say("".join(f"\n{total:>9,}  {what}" for what, total in totals.items()))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(run, ("embedded", "external")))


main()
