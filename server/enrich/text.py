"""Text that is safe to store and to show."""

import re

_BREAKS = re.compile(r"[\t\n\r]")
_BROKEN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def clean(text: str, limit: int) -> str:
    """Cut to `limit` characters. Tabs and newlines become spaces; other controls and lone surrogates, �."""
    text = text[:limit]
    if text.isprintable():
        return text
    return _BROKEN.sub("\ufffd", _BREAKS.sub(" ", text))
