"""`serve`, and its three roles for installs that span machines."""

import os
from collections.abc import Callable
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., None])


def _listening(command: F) -> F:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
    port = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
    workers = click.option(
        "--workers",
        default=min(max((os.cpu_count() or 1) // 2, 1), 4),
        type=click.IntRange(1),
        help="HTTP processes.  [default: half the cores, at most 4]",
    )
    return host(port(workers(command)))


def _run(*roles: str, host: str = "", port: int = 0, workers: int = 0) -> None:
    from ..roles.serve import serve
    from ..settings import Settings

    serve(Settings.from_environment(), roles, host, port, workers, click.echo)


@click.command()
@_listening
def serve(host: str, port: int, workers: int) -> None:
    """Run everything, on one port."""
    _run("collect", "load", "web", host=host, port=port, workers=workers)


@click.command()
@_listening
def collect(host: str, port: int, workers: int) -> None:
    """Run only the collector."""
    _run("collect", host=host, port=port, workers=workers)


@click.command()
def load() -> None:
    """Run only the loader."""
    _run("load")


@click.command()
@_listening
def web(host: str, port: int, workers: int) -> None:
    """Run only the dashboard and the API."""
    _run("web", host=host, port=port, workers=workers)
