import tempfile
from pathlib import Path

import click

from . import ingest, memory, reports, rest, wide

PARTS = ("rest", "ingest", "reports", "wide", "memory")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--seconds", default=600, show_default=True, help="How long the load lasts.")
@click.option(
    "--millions", default=(10, 100, 1000), multiple=True, show_default=True, help="Sizes of the table."
)
@click.option("--baseline", default="4f2a61d", show_default=True, help="A commit to compare reports with.")
@click.option("--megabytes", default=1024, show_default=True, help="The budget of the part `memory`.")
def main(
    parts: tuple[str, ...], seconds: int, millions: tuple[int, ...], baseline: str, megabytes: int
) -> None:
    """Measure these parts, or all. Each has a fresh install with default settings."""
    runs = {
        "rest": rest.measure,
        "ingest": lambda folder: ingest.measure(folder, seconds),
        "reports": lambda folder: reports.measure(folder, sorted(millions), baseline),
        "wide": wide.measure,
        "memory": lambda folder: memory.measure(folder, megabytes),
    }
    for part in parts or PARTS:
        click.echo(f"\n{part}")
        with tempfile.TemporaryDirectory() as folder:
            for name, figure in runs[part](Path(folder)):
                click.echo(f"  {name:<62} {figure}")


main()
