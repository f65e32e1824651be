"""`footfall demo`: a site to look around in."""

import json
import sys
import time

import click


@click.command()
@click.option("--hits", type=click.IntRange(1), default=100_000, show_default=True, help="How many to make.")
@click.option("--json", "as_json", is_flag=True, help="Print the site's id as JSON.")
def demo(hits: int, as_json: bool) -> None:
    """Add a site with 30 days of made-up traffic."""
    from .. import disk
    from ..app import opened
    from ..demo.fill import made_up_hits, new_site
    from ..load import past
    from ..process import tune

    with opened() as install:
        disk.require_room(install.settings)
        site = install.save_site(new_site())
        tune(install.budget)
        made = disk.while_there_is_room(install.settings, made_up_hits(site, hits, int(time.time())))
        with click.progressbar(made, hits, "Making up hits", file=sys.stderr, update_min_steps=1000) as shown:
            stored = past.store(install, site.id, shown)[past.STORED]
    if as_json:
        click.echo(json.dumps({"id": site.id}))
    else:
        click.echo(f"Added the demo site {site.id}, with {stored:,} made-up hits.")
        click.echo(f"`footfall serve` shows it, and `footfall site delete {site.id}` removes it.")
