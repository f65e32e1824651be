"""Keeps the table of refusals from growing with every host that a flood names."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from clickhouse_connect.driver import Client
from msgspec.structs import replace

from ..hit import Refusal
from ..store.client import select

MAX_DETAILS = 100  # of one site on one day; the hits of further ones are counted without a name


def bounded(client: Client, refusals: Mapping[Refusal, int]) -> Counter[Refusal]:
    named: dict[tuple[str, int], set[str]] = defaultdict(set)
    if days := {(refusal.site, refusal.day) for refusal in refusals if refusal.detail}:
        sql = f"""
            SELECT site, toUInt16(day), groupUniqArray({MAX_DETAILS})(detail) FROM footfall.refusals
            WHERE (site, toUInt16(day)) IN %s AND detail != '' GROUP BY ALL"""
        named.update({(site, day): set(details) for site, day, details in select(client, sql, [list(days)])})
    counts = Counter[Refusal]()
    for refusal, hits in Counter(refusals).most_common():
        details = named[refusal.site, refusal.day]
        if refusal.detail and len(details) < MAX_DETAILS:
            details.add(refusal.detail)
        counts[refusal if refusal.detail in details else replace(refusal, detail="")] += hits
    return counts
