"""Finds the ISO 3166-2 code of a region that DB-IP gives only by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

import pycountry

_RANKS = re.compile(
    r"\b(state|province|provincia|region|oblast|krai|kray|republic|governorate|department|county|district"
    r"|prefecture|municipality|voivodeship|canton|parish|division|autonomous|of|the)\b"
)
# Populous regions whose name in DB-IP is unlike the standard's, or is the name of a neighbour too.
_ALIASES = {
    "AR-B": ["Buenos Aires"],
    "AR-C": ["Buenos Aires F.D."],
    "AU-ACT": ["ACT"],
    "BE-BRU": ["Brussels Capital"],
    "BG-22": ["Sofia-grad"],
    "BY-HM": ["Minsk City"],
    "BY-MI": ["Minsk"],
    "CH-BS": ["Basel-City"],
    "CH-SG": ["Saint Gall"],
    "CO-DC": ["Bogota D.C."],
    "CZ-10": ["Prague", "Hlavni mesto Praha"],
    "CZ-72": ["Zlin"],
    "DE-HB": ["City state Bremen", "Free Hanseatic City of Bremen"],
    "DE-HH": ["Free and Hanseatic City of Hamburg"],
    "DK-81": ["North Denmark"],
    "DK-82": ["Central Jutland"],
    "DK-83": ["South Denmark"],
    "ES-CL": ["Castille and Leon"],
    "ES-CM": ["Castille-La Mancha"],
    "ES-NC": ["Navarre"],
    "FR-ARA": ["Rhone-Alpes"],
    "FR-BFC": ["Bourgogne"],
    "FR-NAQ": ["New Aquitaine"],
    "FR-NOR": ["Normandy"],
    "FR-PAC": ["Provence"],
    "IT-57": ["The Marches"],
    "KR-29": ["Gwangju"],
    "KR-42": ["Gangwon-do"],
    "KR-49": ["Jeju-do"],
    "MX-CMX": ["Mexico City"],
    "PL-10": ["Lodz Voivodeship"],
    "RU-KEM": ["Kuzbass"],
    "RU-MOS": ["Moscow Oblast"],
    "RU-SPE": ["St.-Petersburg"],
    "SA-02": ["Mecca Region"],
    "UA-30": ["Kyiv City"],
    "UA-32": ["Kyiv", "Kiev"],
    "VN-SG": ["Ho Chi Minh City (HCMC)"],
}


def _spellings(name: str) -> tuple[str, str]:
    """The name's bare letters, with and without words such as "Province"."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub("[^a-z]", "", plain), re.sub("[^a-z]", "", _RANKS.sub("", plain))


class Regions:
    def __init__(self, english: Mapping[str, str]) -> None:
        """`english` names the codes; the standard itself mostly has the local names."""
        self._aliases = {(code[:2], name): code for code, names in _ALIASES.items() for name in names}
        self.asked: dict[str, str] = {}  # for each code found, the first name that it was asked by
        self._codes: defaultdict[tuple[str, bool, int, str], set[str]] = defaultdict(set)
        for region in pycountry.subdivisions:
            for name in (region.name, english.get(region.code, "")):
                for looseness, spelling in enumerate(_spellings(name)):
                    if spelling:
                        key = (region.country_code, region.parent_code is None, looseness, spelling)
                        self._codes[key].add(region.code)

    def code(self, country: str, name: str) -> str:
        """The best match, a first-level region before a lower one; "" when there is none or a tie."""
        if code := self._match(country, name):
            self.asked.setdefault(code, name)
        return code

    def _match(self, country: str, name: str) -> str:
        if (country, name) in self._aliases:
            return self._aliases[country, name]
        exact, loose = _spellings(name)
        # A lower level must match exactly, or "Plzen Region" would be the district of Plzeň.
        for key in (True, 0, exact), (True, 1, loose), (False, 0, exact):
            if codes := self._codes.get((country, *key)):
                return min(codes) if len(codes) == 1 else ""
        return ""
