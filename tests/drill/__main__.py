import tempfile

import click

from tests.drill.run import drill


@click.command()
@click.option("--faults", default=105, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--away", default=120, show_default=True, help="Seconds for which ClickHouse is away at the end."
)
@click.option("--disk", type=click.Path(exists=True), help="A small file system that the drill may fill up.")
def main(faults, seed, away, disk):
    """Random faults under load. Fails if an acknowledged hit is missing or doubled."""
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        for name, total in drill(folder, faults, seed, away, own_disk=bool(disk)).items():
            click.echo(f"{total:>9,}  {name}")


main()
