"""Places each hit in its visit, so that every visit metric is a plain sum over rows that never change."""

from collections.abc import Sequence

from msgspec import Struct

from ..hit import IDLE_SECONDS, Browser, Hit, Place, Source
from .source import from_app

ACTIONS = frozenset({"pageview", "event", "order"})  # the types that begin a visit and keep it open


class Visit(Struct, array_like=True, gc=False):
    """It is stored as an array: a new field goes last, with a default."""

    id: int
    visitor: int
    start: int
    last: int  # the time of its latest hit
    entry_page: str
    is_new: bool
    number: int
    place: Place
    source: Source
    browser: Browser
    screen: str
    language: str
    page: str = ""  # its latest page view
    actions: int = 0
    steps: int = 0
    seconds: int = 0


def recency(visit: Visit) -> tuple[int, int, int]:
    """A new arrival takes over, even if a hit from another tab was a moment later."""
    return max(visit.last, visit.start + 60), visit.start, visit.id


def open_at(visits: Sequence[Visit], time: int) -> Visit | None:
    """Of one visitor's visits, the one that was open at this time, or else one that began soon after."""
    if len(visits) == 1 and visits[0].start <= time <= visits[0].last + IDLE_SECONDS:  # nearly always
        return visits[0]
    if begun := [visit for visit in visits if visit.start <= time <= visit.last + IDLE_SECONDS]:
        return max(begun, key=recency)
    later = [visit for visit in visits if time < visit.start <= time + IDLE_SECONDS]
    return min(later, key=lambda visit: (visit.start, visit.id), default=None)


def continues(visit: Visit, hit: Hit) -> bool:
    """False if the hit is a new arrival from elsewhere."""
    came, began = hit.source, visit.source
    if hit.type != "pageview" or hit.reload or came.channel == "direct":
        return True
    return came.source == began.source and came.utm_campaign == began.utm_campaign


def begin(hit: Hit, browser: Browser, earlier: Visit | None) -> Visit:
    """The visit that starts with this hit. Its id is 0 if the hit is no action, and stands alone."""
    # The local start time makes the upper half, so that no query needs a time zone database. Counting on
    # from the earlier visit tells apart two that began in the same second.
    lower = earlier.id + 1 if earlier else hit.visitor
    id = (hit.time + hit.utc_offset) << 32 | lower & 0xFFFFFFFF
    return Visit(
        id if hit.type in ACTIONS else 0,
        0 if hit.type == "call" else hit.visitor,
        hit.time,
        hit.time,
        hit.path,
        hit.is_new,
        hit.visit_number,
        hit.place,
        from_app(browser) if hit.source.channel == "direct" else hit.source,
        browser,
        hit.screen,
        hit.language,
    )


def advance(visit: Visit, hit: Hit) -> tuple[int, int, int, str]:
    """Add the hit to the visit. Returns the hit's action, step, seconds and previous page."""
    previous_page = visit.page
    action = step = seconds = 0
    uncovered = max(hit.time - visit.start - visit.seconds, 0)
    if hit.type in ACTIONS:
        action = visit.actions = visit.actions + 1
        seconds = uncovered
        if hit.type == "pageview":
            step = visit.steps = visit.steps + 1
            visit.page = hit.path
    elif hit.type == "leave":
        seconds = min(hit.visible_seconds, uncovered)
    visit.seconds += seconds
    visit.last = max(visit.last, hit.time)
    return action, step, seconds, previous_page
