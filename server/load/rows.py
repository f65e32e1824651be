"""From the hits of a batch to the rows of footfall.hits."""

import logging
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any

from msgspec.structs import astuple

from ..enrich.browser import identify
from ..enrich.visit import Visit, advance, begin, continues, open_at
from ..hit import Browser, Hit, Place, Reason, Refusal, Source
from .open_visits import Visits

log = logging.getLogger(__name__)

Row = tuple[Any, ...]

# In the order of `_row`.
COLUMNS = (
    *("site", "time", "utc_offset", "type", "host", "path", "title", "ip", "ip_hash", "untrusted_proxy"),
    *("name", "category", "label", "value", "props", "user_id", "article", "status"),
    *("action", "step", "seconds", "previous_page"),
    *("visitor", "visit", "visit_seconds", "entry_page", "is_new", "visit_number", "screen", "language"),
    *Place.__struct_fields__,
    *Source.__struct_fields__,
    *Browser.__struct_fields__,
)


def _row(hit: Hit, visit: Visit) -> Row:
    placed = advance(visit, hit)
    # fmt: off
    return (
        (hit.site, hit.time, hit.utc_offset, hit.type, hit.host, hit.path, hit.title, hit.ip, hit.ip_hash,
         hit.untrusted_proxy, hit.name, hit.category, hit.label, hit.value, hit.props, hit.user_id,
         hit.article, hit.status, *placed, visit.visitor, visit.id, visit.seconds, visit.entry_page,
         visit.is_new, visit.number, visit.screen, visit.language,
         *astuple(visit.place), *astuple(visit.source), *astuple(visit.browser))
    )
    # fmt: on


class Rows:
    """Everything that a batch turns into. The same hits and open visits always give the same."""

    def __init__(self, visits: Visits, receipts: set[int], deleted_sites: Container[str]) -> None:
        self.count = 0
        self.receipted: list[Hit] = []
        self.visits = visits
        self.changed: dict[tuple[int, int], tuple[str, int, Visit]] = {}  # each with its site and visitor
        self.dropped = Counter[Refusal]()
        self.failed: list[Hit] = []
        self._receipts = receipts
        self._deleted_sites = deleted_sites

    def make(self, hits: Iterable[Hit]) -> list[Row | None]:
        """A row for each hit, or None where it is not to be stored."""
        rows: list[Row | None] = []
        for hit in hits:
            try:
                made = None if hit.site in self._deleted_sites else self._make(hit)
            except Exception as error:
                log.error("A hit could not be enriched, and is set aside: %s", type(error).__name__)
                self.failed.append(hit)
                made = None
            if isinstance(made, Reason):
                self.dropped[Refusal(hit.site, hit.day, made)] += 1
                made = None
            rows.append(made)
        return rows

    def _make(self, hit: Hit) -> Row | Reason:
        if hit.receipt in self._receipts:
            return Reason.DUPLICATE
        browser = _UNKNOWN if hit.user_agent is None else identify(hit.user_agent)
        if hit.type == "call":
            visit = begin(hit, browser or _UNKNOWN, None)
        elif browser is None:
            return Reason.ROBOT
        else:
            earlier = open_at(self.visits[hit.visitor], hit.time)
            if earlier is None and hit.former_visitor:
                earlier = open_at(self.visits[hit.former_visitor], hit.time)
            if earlier and continues(earlier, hit):
                visit = earlier
            elif hit.type == "leave":
                return Reason.VISIT_ENDED
            else:
                visit = begin(hit, browser, earlier)
        row = _row(hit, visit)
        self.count += 1
        if visit.id and (hit.visitor, visit.id) not in self.changed:
            self.changed[hit.visitor, visit.id] = hit.site, hit.visitor, visit
            if visit not in (theirs := self.visits[hit.visitor]):
                theirs.append(visit)
        if hit.receipt:
            self._receipts.add(hit.receipt)
            self.receipted.append(hit)
        return row


_UNKNOWN = Browser()
