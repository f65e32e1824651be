"""An install's settings, declared once. `FOOTFALL_DATA_DIR` sets `Settings.data_dir`, and so on."""

import os
from typing import Annotated

import msgspec
from msgspec import Meta

PREFIX = "FOOTFALL_"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    data_dir: Annotated[str, Meta(description="Folder of the embedded Redis and ClickHouse.")] = (
        "footfall-data"
    )
    redis_url: Annotated[str, Meta(description="An external Redis or Valkey.")] = ""
    clickhouse_url: Annotated[str, Meta(description="An external ClickHouse's HTTP interface.")] = ""
    analyst_url: Annotated[str, Meta(description="The read-only login on an external ClickHouse.")] = ""
    clickhouse_cluster: Annotated[
        str, Meta(pattern=r"^[\w-]*$", description="Cluster on which to create replicated tables.")
    ] = ""
    public_url: Annotated[str, Meta(description="Where browsers reach Footfall, with any sub-path.")] = ""
    trusted_proxies: Annotated[
        str, Meta(description="Addresses and ranges whose X-Forwarded-For is believed, with commas.")
    ] = "127.0.0.0/8,::1"
    geo_database: Annotated[str, Meta(description="A GeoIP2 City .mmdb to use instead of ours.")] = ""
    retention_days: Annotated[
        int,
        Meta(ge=1, le=3650, description="Days for which hits are kept. Unset: as before, and 30 at first."),
    ] = 0
    visit_retention_days: Annotated[
        int,
        Meta(ge=1, le=3650, description="Days for which visits are kept: 762 until it is first set."),
    ] = 0
    memory_mb: Annotated[
        int,
        Meta(ge=1, description="Memory for all processes together. Default: the machine's or container's."),
    ] = 0
    buffer_mb: Annotated[
        int, Meta(ge=1, description="Backlog at which hits get 503. Default: a share of the memory.")
    ] = 0
    visits_mb: Annotated[
        int, Meta(ge=1, description="A loader's cache of open visits. Default: a share of the memory.")
    ] = 0
    hits_per_address_minute: Annotated[
        int, Meta(ge=1, description="Hits a minute that one worker takes from one public address.")
    ] = 30_000
    query_seconds: Annotated[int, Meta(ge=1, description="Time limit of one report query.")] = 30
    query_memory_mb: Annotated[
        int, Meta(ge=64, description="Memory limit of one report query. Default: a share of the memory.")
    ] = 0

    @classmethod
    def from_environment(cls) -> Settings:
        given = {}
        for field in msgspec.structs.fields(cls):
            variable = PREFIX + field.name.upper()
            if text := os.environ.get(variable):
                try:
                    given[field.name] = msgspec.convert(text, field.type, strict=False)
                except msgspec.ValidationError as error:
                    raise ValueError(f"{variable}: {error}") from None
        return cls(**given)

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        given = msgspec.structs.asdict(self)
        return {PREFIX + name.upper(): str(value or "") for name, value in given.items()}  # empty is unset


Hops = Annotated[int, Meta(ge=0, le=5, description="CDNs in a row that send only X-Forwarded-For.")]


class CdnSettings(msgspec.Struct, frozen=True):
    """How a visitor's address is found behind a CDN. Administrators set these in the dashboard."""

    client_headers: bool = True  # whether headers such as CF-Connecting-IP are believed
    hops: Hops = 0
    changed: int = 0  # when; earlier hits say nothing about whether these settings are right
