"""From the hits of a batch to the rows of footfall.hits."""

import logging
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from msgspec.structs import astuple

from ..enrich.browser import identify
from ..enrich.visit import Visit, advance, begin, continues, open_at, take_after
from ..hit import Browser, Hit, Place, Reason, Refusal, Source
from .latest_visits import LatestVisits
from .open_visits import Visits
from .orders import Orders
from .receipts import Receipts

log = logging.getLogger(__name__)

Row = tuple[Any, ...]

# In the order of `_row`.
COLUMNS = (
    *("site", "time", "utc_offset", "type", "host", "path", "title", "ip", "ip_hash", "untrusted_proxy"),
    *("name", "category", "label", "value", "props", "user_id", "article", "status"),
    *("action", "step", "seconds", "page_seconds", "previous_page"),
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


class Known(NamedTuple):
    """What earlier batches left that bears on this one."""

    visits: Visits
    receipts: Receipts
    orders: Orders
    latest_visits: LatestVisits | None  # None if no hit asks for one
    deleted_sites: Container[str]
    has_all_shards: bool  # otherwise another loader may be changing a user's visit


class Rows:
    """Everything that a batch turns into. The same hits and open visits always give the same."""

    def __init__(self, known: Known) -> None:
        self.count = 0
        self.receipted: list[Hit] = []
        self.visits = known.visits
        self.changed: dict[tuple[int, int], tuple[str, int, Visit]] = {}  # each with its site and visitor
        self.dropped = Counter[Refusal]()
        self.failed: list[Hit] = []
        self._known = known

    def make(self, hits: Iterable[Hit]) -> list[Row | None]:
        """A row for each hit, or None where it is not to be stored."""
        rows: list[Row | None] = []
        for hit in hits:
            try:
                made = None if hit.site in self._known.deleted_sites else self._make(hit)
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
        known = self._known
        if known.receipts.has(hit):
            return Reason.DUPLICATE
        browser = browser_of(hit)
        if browser is None:
            return Reason.ROBOT
        if hit.type == "order" and not known.orders.count(hit):
            return Reason.DUPLICATE
        visitor, visit = self._place(hit, browser)
        if visit is None:
            return Reason.VISIT_ENDED
        row = _row(hit, visit)
        self.count += 1
        if visit.id and (visitor, visit.id) not in self.changed:
            self.changed[visitor, visit.id] = hit.site, visitor, visit
            if visit not in (theirs := self.visits[visitor]):
                theirs.append(visit)
        if visit.id and known.latest_visits:
            known.latest_visits.note(hit, visit)
        if hit.receipt:
            known.receipts.add(hit.receipt, hit.sender)
            self.receipted.append(hit)
        return row

    def _place(self, hit: Hit, browser: Browser) -> tuple[int, Visit | None]:
        """The hit's visit, and the visitor under whom it is kept open. A leave cannot begin one."""
        visitor, known, latest, earlier = hit.visitor, self._known, None, None
        if hit.follows and known.latest_visits:
            latest = known.latest_visits.before(hit)
            if latest and hit.follows == "user" and known.has_all_shards:
                visitor = latest.visitor
        if visitor and hit.type != "call":
            earlier = open_at(self.visits[visitor], hit.time)
            if earlier is None and hit.former_visitor:
                earlier = open_at(self.visits[hit.former_visitor], hit.time)
        if earlier and continues(earlier, hit):
            return visitor, earlier
        if hit.type == "leave":
            return visitor, None
        visit = begin(hit, browser, earlier)
        if latest:
            take_after(visit, hit, latest)
        return visitor, visit


def browser_of(hit: Hit) -> Browser | None:
    """None for a robot. A call may come from any program."""
    browser = _UNKNOWN if hit.user_agent is None else identify(hit.user_agent, hit.touch)
    if hit.type == "call":
        return browser or _UNKNOWN
    return None if hit.is_robot else browser


_UNKNOWN = Browser()
