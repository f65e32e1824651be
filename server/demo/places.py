"""Addresses from real ranges, so that the real location database places them. Nothing is sent to them."""

from collections import defaultdict
from functools import cache
from random import Random

from ..collect.location import Locator
from ..geo import china
from .chance import Weighted

# Made-up shares of the readers: about each division's population, leaning towards the coast.
# fmt: off
_DIVISIONS = {
    "GD": 140, "JS": 75, "ZJ": 72, "BJ": 70, "SD": 62, "SH": 58, "HA": 52, "SC": 48, "HB": 38, "HE": 36,
    "HN": 35, "FJ": 33, "AH": 31, "SN": 24, "LN": 23, "JX": 21, "GX": 20, "CQ": 20, "YN": 16, "SX": 15,
    "TJ": 13, "HL": 12, "GZ": 12, "JL": 10, "NM": 9, "XJ": 8, "GS": 8, "HI": 5, "NX": 3, "QH": 2, "XZ": 1,
    "HK": 11, "TW": 9, "MO": 1,
}
# fmt: on
_ABROAD = {"US": 18, "SG": 8, "JP": 7, "CA": 4, "MY": 4, "AU": 3, "GB": 3, "DE": 3, "KR": 2, "FR": 1}
_HOME_CARRIERS = ("电信", "联通", "移动", "教育网", "广电")
_DATA_CENTRES = {"cloud in China": 10, "cloud abroad": 12}  # readers on a VPN
_SAMPLES = 120_000


class Addresses:
    def __init__(self) -> None:
        self._networks = _networks()
        weights = {f"CN-{code}": weight for code, weight in _DIVISIONS.items()} | _ABROAD | _DATA_CENTRES
        self._regions = Weighted({region: n for region, n in weights.items() if region in self._networks})

    def pick(self, random: Random) -> tuple[str, bool]:
        """An address, and whether it is abroad."""
        region = self._regions.pick(random)
        return f"{random.choice(self._networks[region])}.{random.randrange(1, 255)}", region in _ABROAD


@cache
def _networks() -> dict[str, list[str]]:
    """Random /24s by division, country or cloud. A city thereby weighs as much as its share of addresses."""
    random, locate, found = Random(0), Locator().locate, defaultdict(list)
    for _ in range(_SAMPLES):
        bits = random.randrange(1 << 16, 224 << 16)
        network = f"{bits >> 16}.{bits >> 8 & 255}.{bits & 255}"
        place = locate(f"{network}.1")
        if place.network == "data_center":
            found["cloud in China" if place.country == "CN" else "cloud abroad"].append(network)
        elif place.network == "consumer" and (place.country != "CN" or place.isp in _HOME_CARRIERS):
            found[place.province if place.country in china.COUNTRY_CODES else place.country].append(network)
    return dict(found)
