"""A count as a small SVG image, for pages that run no scripts."""

from html import escape
from unicodedata import east_asian_width

MAX_LABEL = 40


def badge(label: str, count: int) -> str:
    label, number = "".join(filter(str.isprintable, label[:MAX_LABEL])), f"{count:,}"
    left, right = _width(label), _width(number)
    said = escape(f"{label}: {number}" if label else number)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img"'
        f' aria-label="{said}"><title>{said}</title>'
        f'<clipPath id="round"><rect width="{left + right}" height="20" rx="3"/></clipPath>'
        f'<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#555"/>'
        f'<rect x="{left}" width="{right}" height="20" fill="#0b6bcb"/></g>'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">'
        f'<text x="{left / 2}" y="14">{escape(label)}</text>'
        f'<text x="{left + right / 2}" y="14">{number}</text></g></svg>'
    )


def _width(text: str) -> int:
    """Pixels with padding, roughly: the reader's font is not known."""
    return 12 + sum(map(_character_width, text)) if text else 0


def _character_width(character: str) -> int:
    if east_asian_width(character) in "WF" or character in "mwMW":
        return 11
    return 4 if character in " ,.:'fijlrtI" else 8 if character.isupper() else 7
