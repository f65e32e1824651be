"""Finds the latest visit of the user or visitor whom a back end's hit names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clickhouse_connect.driver import Client

from ..buffer.batches import Seal
from ..enrich.visit import Visit
from ..hit import IDLE_SECONDS, Browser, Hit, Place, Source
from ..store.client import select

Person = tuple[str, str | int]  # a site, and a user's id or a visitor's hash

_PEOPLE_A_QUERY = 1000  # so that the smallest ClickHouse has room for their visits
_PARTS = ", ".join(f"({', '.join(part.__struct_fields__)})" for part in (Place, Source, Browser))
_START = "toInt64(bitShiftRight(visit, 32)) - utc_offset"
# The rows of the batch itself are there only if an earlier attempt was cut short.
_LATEST = f"""
    SELECT wanted.1, wanted.2, wanted.3, argMax(
        (visit, visitor, {_START}, is_new, visit_number, {_PARTS}, screen, language), visit
    )
    FROM footfall.hits JOIN (SELECT arrayJoin(%(wanted)s) AS wanted) AS hits_of_batch
        ON toString(site) = wanted.1 AND {{column}} = CAST(wanted.2, '{{type}}')
    WHERE site IN %(sites)s AND {{column}} IN %(people)s AND {{rows}} AND visit != 0
        AND time BETWEEN %(since)s AND %(until)s AND {_START} <= wanted.3
        AND NOT (stream = %(stream)s AND stream_position > %(position)s)
    GROUP BY wanted"""
_OF_USERS = _LATEST.format(column="user_id", type="String", rows="1")
_OF_VISITORS = _LATEST.format(column="visitor", type="UInt64", rows="opens")


class LatestVisits:
    def __init__(self, client: Client, hits: Sequence[Hit], seal: Seal) -> None:
        """For these hits of the batch, which are in the order of their times."""
        self._visits: dict[Person, list[Visit]] = {person: [] for hit in hits for person in _named_by(hit)}
        self._noted: dict[Person, Visit] = {}  # the latest that the batch itself has touched so far
        arrivals = list(_arrivals(hits))
        for sql, type in ((_OF_USERS, str), (_OF_VISITORS, int)):
            theirs = [each for each in arrivals if isinstance(each[1], type)]
            for start in range(0, len(theirs), _PEOPLE_A_QUERY):
                self._load(client, sql, set(theirs[start : start + _PEOPLE_A_QUERY]), seal)

    def _load(self, client: Client, sql: str, wanted: set[tuple[str, Any, int]], seal: Seal) -> None:
        for seconds in (86400, 2**32):  # most people were here today, which spares a look at the other days
            for site, person, time, visit in _select(client, sql, wanted, seconds, seal):
                self._visits[site, person].append(_visit(*visit))
                wanted.remove((site, person, time))

    def visitors(self, hits: Iterable[Hit]) -> dict[int, int]:
        """The stored visitors whom these hits may turn out to be, each with the time of the first."""
        firsts: dict[Person, int] = {}
        for hit in hits:
            if hit.follows == "user":
                firsts.setdefault((hit.site, hit.user_id), hit.time)
        return {
            visit.visitor: time for user, time in reversed(firsts.items()) for visit in self._visits[user]
        }

    def note(self, hit: Hit, visit: Visit) -> None:
        """Call it with each hit of the batch that has got a visit."""
        for person in ((hit.site, hit.user_id), (hit.site, hit.visitor)):
            if person in self._visits:
                self._noted[person] = max(visit, self._noted.get(person, visit), key=_age)

    def before(self, hit: Hit) -> Visit | None:
        visits = [visit for person in _named_by(hit) for visit in self._visits.get(person, ())]
        visits += [self._noted[person] for person in _named_by(hit) if person in self._noted]
        return max((each for each in visits if each.start <= hit.time), key=_age, default=None)


def _age(visit: Visit) -> tuple[int, int]:
    return visit.start, visit.id


def _named_by(hit: Hit) -> Iterator[Person]:
    if hit.user_id:
        yield hit.site, hit.user_id
    if hit.follows == "visitor":
        yield hit.site, hit.visitor


def _arrivals(hits: Iterable[Hit]) -> Iterator[tuple[str, str | int, int]]:
    """Each person with the times to ask about. A hit that soon follows another continues its visit."""
    last: dict[Person, int] = defaultdict(int)
    for hit in hits:
        for person in _named_by(hit):
            if hit.time - last[person] > IDLE_SECONDS:
                yield *person, hit.time
            last[person] = hit.time


def _select(
    client: Client, sql: str, wanted: set[tuple[str, Any, int]], seconds: int, seal: Seal
) -> Sequence[Sequence[Any]]:
    """For each site, person and time, the latest visit with a hit in so many seconds before."""
    if not wanted:
        return ()
    sites, people, times = zip(*wanted, strict=True)
    given = {
        "wanted": list(wanted),
        "sites": list(set(sites)),
        "people": list(set(people)),
        "since": max(min(times) - seconds, 0),
        "until": max(times) + IDLE_SECONDS,
        "stream": seal.stream,
        "position": seal.first_position,
    }
    return select(client, sql, given)


def _visit(*values: Any) -> Visit:
    id, visitor, start, is_new, number, place, source, browser, screen, language = values
    parts = Place(*place), Source(*source), Browser(*browser)
    return Visit(id, visitor, start, start, "", is_new, number, *parts, screen, language)
