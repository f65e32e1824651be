"""From the hits of a batch to the rows of footfall.hits."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec.structs import astuple

from ..enrich.browser import identify
from ..enrich.visit import Visit, advance, begin, continues
from ..hit import Browser, Hit, Place, Reason, Refusal, Source
from .open_visits import OpenVisits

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

    def __init__(self, open_visits: OpenVisits, receipts: set[int]) -> None:
        self.count = 0
        self.receipted: list[Hit] = []
        self.visits: dict[int, Visit] = {}
        self.dropped = Counter[Refusal]()
        self.failed: list[Hit] = []
        self._open_visits = open_visits
        self._receipts = receipts

    def make(self, hits: Iterable[Hit]) -> list[Row]:
        rows: list[Row] = []
        for hit in hits:
            try:
                if reason := self._add(hit, rows):
                    self.dropped[Refusal(hit.site, hit.day, reason)] += 1
            except Exception as error:
                log.error("A hit could not be enriched, and is set aside: %s", type(error).__name__)
                self.failed.append(hit)
        self.count += len(rows)
        return rows

    def _add(self, hit: Hit, rows: list[Row]) -> Reason | None:
        if hit.receipt in self._receipts:
            return Reason.DUPLICATE
        browser = _UNKNOWN if hit.user_agent is None else identify(hit.user_agent)
        if hit.type == "call":
            visit = begin(hit, browser or _UNKNOWN, None)
        elif browser is None:
            return Reason.ROBOT
        else:
            earlier = self._latest(hit.visitor) or (
                self._latest(hit.former_visitor) if hit.former_visitor else None
            )
            if earlier and continues(earlier, hit):
                visit = earlier
            elif hit.type == "leave":
                return Reason.VISIT_ENDED
            else:
                visit = begin(hit, browser, earlier)
        rows.append(_row(hit, visit))
        if visit.id:
            self.visits[hit.visitor] = visit
        if hit.receipt:
            self._receipts.add(hit.receipt)
            self.receipted.append(hit)
        return None

    def _latest(self, visitor: int) -> Visit | None:
        return self.visits.get(visitor) or self._open_visits.get(visitor)


_UNKNOWN = Browser()
