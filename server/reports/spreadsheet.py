"""An answer as CSV that Excel opens rightly."""

import csv
import io
from typing import Any

from .dimensions import DIMENSIONS
from .metrics import METRICS

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def to_csv(answer: dict[str, Any], language: str | None = None) -> bytes:
    """The rows, or with no breakdown the totals. Headings and values are labels if a language is given."""
    by, metrics, labels = answer["by"], answer["metrics"], answer.get("labels", {})

    def heading(name: str) -> str:
        entry = DIMENSIONS.get(name) or METRICS.get(name)
        return name if not (language and entry) else entry.zh if language == "zh" else entry.en

    def rows(period: dict[str, Any]) -> list[dict[str, Any]]:
        return list(period["rows"] if by else [period["totals"]])

    table = [[heading(name) for name in by + metrics]]
    table += [
        [labels.get(name, {}).get(row[name], row[name]) for name in by + metrics] for row in rows(answer)
    ]
    if "rows" in (previous := answer.get("previous", {})):
        table[0] += [f"{heading(name)} {previous['from']}..{previous['to']}" for name in metrics]
        for line, row in zip(table[1:], rows(previous), strict=False):
            line.extend(row[name] for name in metrics)
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, line) for line in table)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads it in the local code page


def _inert(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
