"""Runs of days on a site's own calendar."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import Struct

from ..sites import Site
from ..store.retention import SPARE_HOURS
from .errors import BadQuestion

# Well inside what ClickHouse's Date and DateTime can hold.
FIRST_DAY, LAST_DAY = date(1970, 1, 5), date(2105, 12, 31)


class Period(Struct, frozen=True):
    first: date
    last: date

    @classmethod
    def parse(cls, first: str, last: str) -> Period:
        period = cls(_day(first), _day(last))
        if period.first > period.last:
            raise BadQuestion(f"The period starts on {period.first}, after its end on {period.last}.")
        return period

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def previous(self) -> Period:
        return Period.parse(str(self.first - timedelta(self.days)), str(self.first - timedelta(1)))


def clock(site: Site, ago: timedelta = timedelta()) -> datetime:
    """What a clock in the site's zone shows now, or showed some time ago."""
    return (datetime.now(UTC) - ago).astimezone(ZoneInfo(site.timezone))


def first_whole_day(site: Site, retention_days: int) -> date:
    """The first day none of whose hits is old enough to expire."""
    return clock(site, timedelta(retention_days, hours=SPARE_HOURS)).date() + timedelta(1)


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise BadQuestion(f"{text!r} is not a date. Write it as 2027-01-31.") from None
    if not FIRST_DAY <= day <= LAST_DAY:
        raise BadQuestion(f"Dates run from {FIRST_DAY} to {LAST_DAY}, and {day} does not.")
    return day
