"""The catalog as the dashboard, the API's description and the reference see it."""

from typing import Any

from .dimensions import DIMENSIONS, Dimension
from .metrics import METRICS, Metric
from .question import OPERATORS


def describe_catalog() -> dict[str, Any]:
    return {
        "dimensions": [
            _entry(each) | {"kind": each.kind, "private": each.private} for each in DIMENSIONS.values()
        ],
        "metrics": [_entry(each) | {"format": each.format} for each in METRICS.values()],
        "operators": [{"name": name, "definition": each.meaning} for name, each in OPERATORS.items()],
    }


def _entry(each: Dimension | Metric) -> dict[str, Any]:
    return {"name": each.name, "label": {"zh": each.zh, "en": each.en}, "definition": each.definition}
