"""Which servers are embedded, and so keep their data in the data folder."""

import json
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from .settings import Settings

ServerName = Literal["redis", "clickhouse"]

TITLES: dict[ServerName, str] = {"redis": "Redis", "clickhouse": "ClickHouse"}


def data_folder(settings: Settings) -> Path:
    return Path(settings.data_dir).expanduser().absolute()


@cache
def is_embedded(settings: Settings, server: ServerName) -> bool:
    """Also for settings whose URLs were filled in, as a worker's are: the folder then has their password."""
    url = settings.redis_url if server == "redis" else settings.clickhouse_url
    if not url:
        return True
    try:
        login = json.loads((data_folder(settings) / f"{server}.json").read_bytes())
        return bool(urlsplit(url).password == login["password"])
    except OSError, ValueError:
        return False
