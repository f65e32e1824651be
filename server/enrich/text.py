"""Text that is safe to store and to show."""

import re

_BREAKS = re.compile(r"[\t\n\r]")
_BROKEN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SIGNED_TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*", re.ASCII)
# Not `logo@2x.png`, `vue@3.5.0-beta.rc` or `@name@mastodon.social`.
_EMAIL = re.compile(
    r"(?<![\w.+@%-])[\w.+%-]++@(?!\dx\.|v?\d+\.\d+(?:\.[\dx]|-))(?:[\w-]++\.)++[a-zA-Z]{2}[\w.+@%-]*",
    re.ASCII,
)


def masked(text: str) -> str:
    """Without email addresses and JSON Web Tokens."""
    if "eyJ" in text:
        text = _SIGNED_TOKEN.sub("[token]", text)
    return _EMAIL.sub("[email]", text) if "@" in text else text


def clean(text: str, limit: int) -> str:
    """Cut to `limit` characters. Tabs and newlines become spaces; other controls and lone surrogates, �."""
    text = text[:limit]
    if text.isprintable():
        return text
    return _BROKEN.sub("\ufffd", _BREAKS.sub(" ", text))
