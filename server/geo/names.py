"""Places' names in the reader's language."""

import json
from functools import cache

from . import NAMES

Table = dict[str, dict[str, dict[str, str]]]  # dimension, language, stored value: name


@cache
def _table() -> Table:
    table: Table = json.loads(NAMES.read_bytes())
    return table


def place_name(dimension: str, value: str, language: str) -> str:
    """The everyday name, in "zh" or "en", of a country, province, city or isp; else the value itself."""
    return _table().get(dimension, {}).get(language, {}).get(value, value)
