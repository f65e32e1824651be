"""From an address to a place, through any database in the GeoIP2 City layout."""

from typing import Any

import maxminddb

from ..geo import DATABASE, china
from ..hit import Place
from ..settings import Settings

_NOWHERE = Place()


class Locator:
    """Reads the bundled database, or the operator's own. The file is mapped, so workers share its pages."""

    def __init__(self, database: str = "") -> None:
        path = database or DATABASE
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
        """The place of a valid IPv4 or IPv6 address. Whatever is unknown is left empty."""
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
        isp = record["traits"].get("isp", "") if "traits" in record else ""

        if not in_china:
            return Place(country, f"{country}-{code}" if code else region, city, isp)
        code = china.division(region) if country == "CN" else country
        return Place(country, code and f"CN-{code}", city, china.carrier(isp))


def open_locator(settings: Settings) -> Locator:
    return Locator(settings.geo_database)
