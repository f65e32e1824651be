"""The `footfall` command. Its modules import what they need when they run, so that `--help` is instant."""

from typing import Any

import click

from . import counters, demo, geo, imports, operate, serve, site, sql, token, user


class _Footfall(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """What the user can put right is one line, not a traceback."""
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError:
            raise
        except Exception as error:
            from clickhouse_connect.driver.exceptions import ClickHouseError
            from redis import RedisError

            from ..embedded import ServiceError
            from ..operate.advice import explained
            from ..settings import Settings

            if isinstance(error, ValueError):
                raise click.ClickException(str(error)) from error
            if isinstance(error, OSError | ServiceError | RedisError | ClickHouseError):
                raise click.ClickException(explained(error, Settings.from_environment())) from error
            raise


@click.group(cls=_Footfall, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="footfall")
def main() -> None:
    """Self-hosted web analytics. Settings are FOOTFALL_* environment variables."""


for command in (
    *(serve.serve, serve.collect, serve.load, serve.web),
    *(site.site, token.token, user.user),
    *(sql.sql, imports.import_logs, demo.demo, counters.counters, geo.geo),
    *operate.COMMANDS,
):
    main.add_command(command)
