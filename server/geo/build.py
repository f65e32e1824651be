"""Builds the location database and its table of names."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from mmdb_writer import TreeWriter

from . import DATABASE, NAMES
from .naming import name_table, region_names
from .regions import Regions
from .routes import network_ranges, with_network
from .sources import read_dbip, read_ip2region, read_routes
from .steps import layer
from .tree import Tree

CREDIT = (
    "IP Geolocation by DB-IP (https://db-ip.com, CC BY 4.0), reduced to countries and regions; "
    "China from ip2region (https://github.com/lionsoul2014/ip2region, Apache-2.0 OR MIT); "
    "networks from RouteViews (https://routeviews.org), the NRO (https://nro.net) and DB-IP, CC BY 4.0"
)


def build(
    ip2region: Sequence[Path], dbip: Sequence[Path], asn: Sequence[Path], cldr: Path, folder: Path
) -> Path:
    """Write both files into `folder`, and return the database's path. Bad sources raise ValueError."""
    regions = Regions(region_names(cldr, "en"))
    china = [found for path in ip2region for found in read_ip2region(path)]
    if not china:
        raise ValueError("The ip2region files have no row for China (中国)")
    routes = [route for path in asn for route in read_routes(path)]
    folder.mkdir(parents=True, exist_ok=True)

    top = layer(china)
    bottom = layer(found for path in dbip for found in read_dbip(path, regions))
    networks = layer(network_ranges(routes, china))
    tree = Tree({ip: top[ip].over(bottom[ip]).merge(networks[ip], with_network) for ip in (4, 6)})
    names = name_table(cldr, {found.place.city for found in china if found.place.city}, regions.asked)
    metadata = {
        "binary_format_major_version": 2,
        "binary_format_minor_version": 0,
        "build_epoch": int(time.time()),
        "database_type": "Footfall-City",  # geoip2's city() asks for "City" here
        "description": {"en": CREDIT},
        "ip_version": 6,
        "languages": ["en", "zh-CN"],
    }
    # Running collectors have the old file mapped: writing into it would crash them, and renaming does not.
    draft = folder / f"{DATABASE.name}.new"
    TreeWriter(tree.root(), metadata).write(str(draft))
    text = json.dumps(names, ensure_ascii=False, indent=0, sort_keys=True)
    (folder / NAMES.name).write_text(f"{text}\n", encoding="utf-8")
    return draft.replace(folder / DATABASE.name)
