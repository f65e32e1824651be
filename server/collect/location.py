"""From an address to a place, through any database in the GeoIP2 City layout."""

from pathlib import Path
from typing import Any

import maxminddb

from ..geo import DATABASE, china
from ..geo.networks import network_type
from ..geo.overlays import Overlays, folder_of
from ..hit import Network, Place
from ..settings import Settings

_NOWHERE = Place()
# GeoIP2's `user_type`. The bundled database has two of its values.
_NETWORKS: dict[str, Network] = {
    **dict.fromkeys(("hosting", "content_delivery_network", "consumer_privacy_network"), "data_center"),
    **dict.fromkeys(("residential", "cellular", "dialup", "business", "government", "military"), "consumer"),
    **dict.fromkeys(("college", "school", "library", "cafe", "traveler"), "consumer"),
}


class Locator:
    """The bundled database or the operator's own, under the files in the folder `overlays`."""

    def __init__(self, database: str = "", overlays: Path | None = None) -> None:
        self._bundled = _Database(DATABASE)
        self._own = _Database(database) if database else None
        self._overlays = Overlays(overlays) if overlays else None

    def locate(self, address: str) -> Place:
        """The place of a valid IPv4 or IPv6 address. Whatever is unknown is left empty."""
        place = self._bundled.locate(address)
        if self._own:
            place = _with_network(self._own.locate(address), place)
        return self._overlays.over(place, address) if self._overlays else place


def _with_network(own: Place, bundled: Place) -> Place:
    """Most City databases name no network, and only the Enterprise layout gives its type."""
    if not own.country:
        return own
    isp = own.isp or bundled.isp
    return Place(
        own.country, own.province, own.city, isp, own.network or bundled.network or network_type(isp)
    )


class _Database:
    """An .mmdb file. It is mapped, so workers share its pages."""

    def __init__(self, path: str | Path) -> None:
        try:
            reader = maxminddb.open_database(path)
        except OSError as error:
            raise ValueError(f"Cannot read the location database {path}: {error.strerror}") from error
        except (maxminddb.InvalidDatabaseError, ValueError) as error:
            raise ValueError(f"The location database {path} is not an .mmdb file") from error
        metadata = reader.metadata()
        if not any(kind in metadata.database_type for kind in ("City", "Enterprise")):
            raise ValueError(
                f"The location database {path} is of type {metadata.database_type!r}, not GeoIP2 City"
            )
        self._get = reader.get
        self._ipv4_only = metadata.ip_version == 4

    def locate(self, address: str) -> Place:
        if self._ipv4_only and ":" in address:
            return _NOWHERE
        record: Any = self._get(address)
        if record is None or "country" not in record:
            return _NOWHERE

        country = record["country"].get("iso_code", "")
        code = region = city = ""
        if subdivisions := record.get("subdivisions"):
            code = subdivisions[0].get("iso_code", "")
            region = code or subdivisions[0].get("names", {}).get("en", "")
        in_china = country in china.COUNTRY_CODES
        if "city" in record and (names := record["city"].get("names")):
            city = china.city(names["zh-CN"]) if in_china and "zh-CN" in names else names.get("en", "")
        traits = record.get("traits", {})
        isp, network = traits.get("isp", ""), _NETWORKS.get(traits.get("user_type"), "")

        if not in_china:
            return Place(country, f"{country}-{code}" if code else region, city, isp, network)
        code = china.division(region) if country == "CN" else country
        return Place(country, code and f"CN-{code}", city, china.carrier(isp), network)


def open_locator(settings: Settings) -> Locator:
    return Locator(settings.geo_database, folder_of(settings))
