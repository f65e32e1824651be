"""Places each hit in its visit, so that every visit metric is a plain sum over rows that never change."""

from collections.abc import Sequence

from msgspec import Struct

from ..hit import IDLE_SECONDS, Browser, Hit, Place, Source
from .source import from_app

ACTIONS = frozenset({"pageview", "event", "order"})  # the types that begin a visit and keep it open
LONGEST_SECONDS = 86400  # a screen that reloads itself never pauses
# A visit is one row, which a small server must be able to merge. This is about 10,000 ordinary hits.
MOST_CHARACTERS = 1_000_000
_CHARACTERS_A_HIT = 20  # for its numbers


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
    leaves: int = 0
    guessed_page: str = ""  # the page whose time was last taken from the gap between two hits
    guessed_seconds: int = 0
    characters: int = 0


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
    """False if the hit is a new arrival from elsewhere, or the visit has lasted a day or is full."""
    if hit.time - visit.start >= LONGEST_SECONDS and hit.type in ACTIONS:
        return False
    if visit.characters >= MOST_CHARACTERS and (hit.type in ACTIONS or hit.type == "leave"):
        return False
    came, began = hit.source, visit.source
    if hit.type != "pageview" or hit.reload or came.channel == "direct":
        return True
    return came.source == began.source and came.utm_campaign == began.utm_campaign


def begin(hit: Hit, browser: Browser, earlier: Visit | None) -> Visit:
    """The visit that starts with this hit. Its id is 0 if the hit is no action, or nobody's."""
    # The local start time makes the upper half, so that no query needs a time zone database. Counting on
    # from the earlier visit tells apart two that began in the same second. The nonce keeps a hash of the id,
    # which outlives the hits, from giving that second away.
    lower = earlier.id + 1 if earlier else hit.visitor + hit.nonce
    id = (hit.time + hit.utc_offset) << 32 | lower & 0xFFFFFFFF
    return Visit(
        id if hit.type in ACTIONS and hit.visitor else 0,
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


def take_after(visit: Visit, hit: Hit, latest: Visit) -> None:
    """Give a visit that a back end's hit began what the hit left unsaid, from the person's latest visit."""
    if hit.follows == "user":
        visit.visitor = latest.visitor
    if hit.source.channel == "direct":
        visit.source = latest.source
    if not hit.place.country:
        visit.place = latest.place
    if hit.user_agent is None:
        visit.browser = latest.browser
    visit.screen, visit.language = hit.screen or latest.screen, hit.language or latest.language
    visit.is_new = hit.is_new and latest.is_new and (latest.id >> 32) // 86400 == hit.day
    visit.number = max(hit.visit_number, min(latest.number + 1, 2**32 - 1))


def advance(visit: Visit, hit: Hit) -> tuple[int, int, int, int, str]:
    """Add the hit to the visit. Returns the hit's action, step, seconds, page seconds and previous page."""
    previous_page = visit.page
    action = step = seconds = page_seconds = 0
    uncovered = max(hit.time - visit.start - visit.seconds, 0)
    if visit.id and hit.type in ACTIONS:
        action = visit.actions = visit.actions + 1
        visit.characters += len(hit.host + hit.path + hit.title + hit.name + hit.category) + _CHARACTERS_A_HIT
        seconds = uncovered
        if visit.page and not visit.leaves:
            page_seconds = _guess(visit, seconds)
        if hit.type == "pageview":
            step = visit.steps = visit.steps + 1
            visit.page = hit.path
    elif hit.type == "leave":
        seconds = min(hit.visible_seconds, uncovered)
        visit.leaves += 1
        visit.characters += len(hit.path) + _CHARACTERS_A_HIT
        if visit.page:
            page_seconds, previous_page = _measure(visit, hit), hit.path
    visit.seconds += seconds
    visit.last = max(visit.last, hit.time)
    return action, step, seconds, page_seconds, previous_page


def _guess(visit: Visit, gap: int) -> int:
    """Logs, pixels and back ends send no leave. Until one comes, a page is visible up to the next hit."""
    if visit.guessed_page != visit.page:
        visit.guessed_page, visit.guessed_seconds = visit.page, 0
    visit.guessed_seconds += gap
    return gap


def _measure(visit: Visit, leave: Hit) -> int:
    """The seconds that the leave reports for its own page, in place of any that were guessed."""
    seconds = min(leave.visible_seconds, max(leave.time - visit.start, 0))
    if leave.path == visit.guessed_page:
        seconds -= visit.guessed_seconds
        visit.guessed_page, visit.guessed_seconds = "", 0
    return seconds
