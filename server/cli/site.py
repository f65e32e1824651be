import json

import click


@click.group()
def site() -> None:
    """Add, list and delete sites."""


@site.command()
@click.argument("host")
@click.option("--timezone", default="Asia/Shanghai", show_default=True, help="The zone of the site's days.")
@click.option("--json", "as_json", is_flag=True, help="Print the id and the snippet as JSON.")
def add(host: str, timezone: str, as_json: bool) -> None:
    """Add a site, and print the snippet to paste into its pages."""
    from ..app import opened
    from ..enrich.hosts import canonical_host
    from ..sites import Site
    from ..snippet import snippet

    name = canonical_host(host)
    with opened() as install:
        added = install.save_site(Site(name=name, hosts=(name,), timezone=timezone))
        tag = snippet(added, install.settings.public_url or "http://127.0.0.1:8000")
        if as_json:
            click.echo(json.dumps({"id": added.id, "snippet": tag}))
            return
        click.echo(f"Added {name} as {added.id}. Paste this into its pages:", err=True)
        click.echo(tag)
        if not install.settings.public_url:
            click.echo("If browsers reach Footfall at another address, set FOOTFALL_PUBLIC_URL.", err=True)


@site.command("list")
def list_sites() -> None:
    """Print each site's id, zone and hosts."""
    from ..app import opened

    with opened() as install:
        for each in install.sites.all().values():
            click.echo("\t".join([each.id, each.timezone, ",".join(each.hosts)]))


@site.command()
@click.argument("site_id", metavar="ID")
@click.confirmation_option(prompt="Delete the site and all of its data?")
def delete(site_id: str) -> None:
    """Delete a site and all of its data."""
    from ..accounts import saved_filters
    from ..app import opened

    with opened() as install:
        was_begun = site_id in install.sites.deleted()  # one that was cut short can be finished
        install.delete_site(site_id if was_begun else install.site(site_id).id)
        saved_filters.delete_all(install, site_id=site_id)
