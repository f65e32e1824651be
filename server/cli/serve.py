"""`serve`, and its three roles for installs that span machines."""

from collections.abc import Callable

import click


def _listening[F: Callable[..., None]](command: F) -> F:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
    port = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
    workers = click.option(
        "--workers",
        type=click.IntRange(1),
        help="HTTP processes.  [default: half the cores, at most 4 and one a GB]",
    )
    return host(port(workers(command)))


def _run(*roles: str, host: str = "", port: int = 0, workers: int | None = 1) -> None:
    from ..budget import default_workers, require_enough
    from ..roles.serve import serve
    from ..settings import Settings

    settings = Settings.from_environment()
    workers = workers or default_workers(settings)
    require_enough(settings, workers)
    serve(settings, roles, host, port, workers, click.echo)


@click.command()
@_listening
def serve(host: str, port: int, workers: int | None) -> None:
    """Run everything, on one port."""
    _run("collect", "load", "web", host=host, port=port, workers=workers)


@click.command()
@_listening
def collect(host: str, port: int, workers: int | None) -> None:
    """Run only the collector."""
    _run("collect", host=host, port=port, workers=workers)


@click.command()
def load() -> None:
    """Run only the loader."""
    _run("load")


@click.command()
@_listening
def web(host: str, port: int, workers: int | None) -> None:
    """Run only the dashboard and the API."""
    _run("web", host=host, port=port, workers=workers)
