"""Paths and patterns as people type them. In a pattern, `*` is any text."""

import re
from collections.abc import Callable

from ..enrich.hosts import authority_host
from ..enrich.page import canonical_path
from ..enrich.same_page import ENDINGS, REWRITES, around_ending, page_key, pattern_key
from ..sites import Site


def typed_path(text: str, site: Site, *, whole: bool) -> str:
    """The stored spelling of a path. Part of one only has its escapes read, so that it stays that part."""
    if whole:
        return text and canonical_path(text, site.keep_parameters)
    return re.sub("(%[0-9A-Fa-f]{2})+", lambda escapes: canonical_path(f"/-{escapes[0]}-")[2:-1], text)


def typed_pattern(text: str, site: Site) -> str:
    """The stored spelling of a pattern of paths, which may have been pasted with its host."""
    if "*" not in text:
        return typed_path(text, site, whole=True)
    return typed_path(re.sub(r"^\s*https?://[^/]*(?=/)", "", text), site, whole=False)


def typed_url(text: str, site: Site, *, whole: bool) -> str:
    """The stored spelling of a host with its path, or of a part of that."""
    host, slash, path = re.sub(r"^\s*https?://", "", text).partition("/")
    if whole and host:
        return (authority_host(host) or host) + typed_path(f"/{path}", site, whole=True)
    return host + typed_path(slash + path, site, whole=False)


def like_pattern(pattern: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", pattern).replace("*", "%")


def is_page(path: str, pattern: str, site: Site, bind: Callable[[str], str]) -> str:
    """SQL for whether `path` is a page of the pattern, in any spelling."""
    pattern = typed_pattern(pattern, site)
    test = f"{path} LIKE {bind(like_pattern(pattern))}"
    if not (key := pattern_key(pattern)):
        return test
    if "*" not in key:
        spellings = (
            f"concat({bind(start)}, '{ending}', {bind(rest)})"
            for start, rest in sorted(around_ending(key))
            for ending in ENDINGS
            if page_key(start + ending + rest) == key
        )
        return f"{path} IN ({', '.join(spellings)})"
    rewritten = f"toLowCardinality({path})"  # so that each distinct path of a block is rewritten once
    for regex, replacement in REWRITES:
        rewritten = f"replaceRegexpOne({rewritten}, {bind(regex)}, {bind(replacement)})"
    # Rewriting is slow and adds only slashes, so a path must have the pattern's other pieces already.
    may_be = " AND ".join(f"position({path}, {bind(each)}) > 0" for each in re.findall(r"[^*/]+", key)) or "1"
    return f"({test} OR {may_be} AND {rewritten} LIKE {bind(like_pattern(key))})"
