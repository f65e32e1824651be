"""The parts of a web address, and the text behind its escapes."""

import codecs
import re
from binascii import unhexlify
from contextlib import suppress

from .hosts import authority_host
from .text import clean, masked

LONGEST_URL = 8192
MOST_PARAMETERS = 100
ESCAPED_CHARACTER = len("%F0%9F%98%80")

# The other schemes are those under which apps show their own pages.
_URL = re.compile(r" *((?ai:https?|capacitor|ionic|tauri|app))://([^/?#\\]*)([^?#]*)\??([^#]*)#?(.*)")
_ESCAPES = re.compile(rb"(?:%[0-9a-fA-F]{2})+")
# Some GBK words are also valid UTF-8 (学习 reads as ѧϰ), but then they are in no one alphabet.
_ALPHABETS = (
    r"\u0080-\u00bf×÷",  # signs
    r"\u00c0-\u017fƠơƯưǍ-ǜȘ-țəʻʼ",  # Latin
    r"\u0386-\u03ce",  # Greek
    r"\u0400-\u045f\u0490-\u04e9",  # Cyrillic
    r"\u0531-\u058a",  # Armenian
    r"\u0591-\u05ea׳״",  # Hebrew
    r"\u0600-\u06ff",  # Arabic
)
_WORD = re.compile(r"(?:(?![\u00a0¡«»¿·°©®´º])[\u0080-\u07ff])+")  # these signs stand beside any letter
_ONE_ALPHABET = re.compile("|".join(rf"[{letters}\u0300-\u030c\u0323-\u0328]+" for letters in _ALPHABETS))
_WIDE = re.compile(r"[\u0800-\ud7ff\ue000-\U0010ffff]")  # GBK seldom makes these by chance
_CHARSETS = {
    "utf8": "utf-8",
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "gb18030": "gb18030",
    "big5": "cp950",
    "shiftjis": "cp932",
    "sjis": "cp932",
    "euc": "euc-jp",
    "eucjp": "euc-jp",
    "euckr": "cp949",
    "windows1251": "cp1251",
    "windows1252": "cp1252",
    "iso88591": "cp1252",
}


def split_url(url: str) -> tuple[str, str, str, str, str] | None:
    """Scheme, canonical host, path, query and fragment; None unless it is a web address with a host."""
    parts = _URL.match(clean(url, LONGEST_URL))
    if not parts:
        return None
    scheme, authority, path, query, fragment = parts.groups()
    host = authority_host(authority)
    return (scheme.lower(), host, path, query, fragment) if host else None


def split_path(text: str) -> tuple[str, str, str]:
    """Path, query and fragment."""
    rest, _, fragment = text.partition("#")
    path, _, query = rest.partition("?")
    return path, query, fragment


def pairs(query: str) -> list[str]:
    return query.split("&", MOST_PARAMETERS)[:MOST_PARAMETERS] if query else []


def parameters(query: str, fragment: str) -> dict[str, str]:
    """The non-empty values, still escaped, by lower-case name. The query's win over the fragment's."""
    found = {}
    for pair in pairs(fragment.replace("?", "&")) + pairs(query):
        name, _, value = pair.partition("=")
        if value:
            found[name.lower().removeprefix("amp;")] = value
    return found


def decode_value(value: str, limit: int, declared: str = "", legacy: str = "") -> str:
    """A query value as text that may be stored."""
    value = value[: limit * ESCAPED_CHARACTER].replace("+", " ")
    if "%" in value:
        data = _ESCAPES.sub(lambda run: unhexlify(run[0].replace(b"%", b"")), value.encode())
        charset = _CHARSETS.get(declared.lower().replace("-", "").replace("_", ""), "")
        value = decode(data, charset, legacy) or data.decode(errors="replace")
    return clean(masked(value.strip()), limit)


def decode(data: bytes, declared: str = "", legacy: str = "") -> str | None:
    """Escaped bytes in the `declared` charset, else in UTF-8 or the sender's `legacy` charset."""
    with suppress(UnicodeError):
        # A long address may have been cut in mid-character.
        as_utf8, length = codecs.utf_8_decode(data, "strict", False)
        is_whole = length == len(data)
        if _WIDE.search(as_utf8) or (is_whole and all(map(_ONE_ALPHABET.fullmatch, _WORD.findall(as_utf8)))):
            legacy = ""
        elif is_whole:
            legacy = "gb2312" if legacy.startswith("gb") else ""
    for charset in filter(None, (declared, legacy, "utf-8")):
        with suppress(UnicodeError):
            return data.decode(charset)
    return None
