"""The parts of a web address, and the text behind its escapes."""

import re
from binascii import unhexlify
from contextlib import suppress

from .hosts import authority_host
from .text import clean

LONGEST_URL = 8192
MOST_PARAMETERS = 100
ESCAPED_CHARACTER = len("%F0%9F%98%80")

_URL = re.compile(r" *((?ai:https?))://([^/?#\\]*)([^?#]*)\??([^#]*)#?(.*)")
_ESCAPES = re.compile(rb"(?:%[0-9a-fA-F]{2})+")
# Some GBK words are also valid UTF-8 (学习 reads as ѧϰ), but then they look like no language.
_LANGUAGE = re.compile(r"[\u0800-\U0010ffff]|[a-z][À-ž]|[À-ž][a-z]|[\u0370-\u06ff]{3}")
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
    """Scheme, canonical host, path, query and fragment; None unless it is an http(s) URL with a host."""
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
    """A query value as text: in the `declared` charset, else in UTF-8 or the sender's `legacy` charset."""
    value = value[: limit * ESCAPED_CHARACTER].replace("+", " ")
    if "%" in value:
        data = _ESCAPES.sub(lambda run: unhexlify(run[0].replace(b"%", b"")), value.encode())
        value = _decode(data, _CHARSETS.get(declared.lower().replace("-", "").replace("_", ""), ""), legacy)
    return clean(value.strip(), limit)


def _decode(data: bytes, declared: str, legacy: str) -> str:
    as_utf8 = data.decode(errors="replace")
    whole = as_utf8.removesuffix("\ufffd")  # a long address may have been cut in mid-character
    if "\ufffd" not in whole and _LANGUAGE.search(whole):
        legacy = ""
    elif "\ufffd" not in as_utf8:
        legacy = "gb2312" if legacy == "gb18030" else ""
    for charset in filter(None, (declared, legacy)):
        with suppress(UnicodeError):
            return data.decode(charset)
    return as_utf8
