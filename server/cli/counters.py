"""`footfall counters`: public view counters."""

from typing import BinaryIO

import click


@click.group()
def counters() -> None:
    """Manage public view counters."""


@counters.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--site", "site_id", required=True, metavar="ID", help="The site whose counters these are.")
def import_values(file: BinaryIO, site_id: str) -> None:
    """Take starting values from a CSV file, in place of any earlier ones.

    The file has the columns page, pageviews and, if you like, visitors. A row whose page is the word `site`
    gives the site's totals.
    """
    from ..app import opened
    from ..counters import sheet, starting

    with opened() as install:
        site = install.sites.get(site_id)
        if site is None:
            raise click.ClickException(f"There is no site with the id {site_id}.")
        try:
            values = sheet.read(file.read(sheet.MAX_BYTES + 1), site)
        except sheet.BadSheet as error:
            raise click.ClickException(f"{error} Nothing was imported.") from None
        starting.save(install, site.id, values)
    click.echo(
        f"Imported {len(values.pages):,} pages. "
        f"The site starts at {values.pageviews:,} page views and {values.visitors:,} visitors."
    )
    if not site.public_counters:
        click.echo("Public counters are off for this site. Turn them on in its settings.", err=True)
