"""The per-address rate limit."""

from array import array

from .address import PRIVATE

_SLOTS = 1 << 17


class Throttle:
    """Counts hits a minute in a fixed table, so that a flood of addresses costs no memory.

    A carrier, or a proxy that is not trusted, puts many people behind one address. So an address over its
    limit is not shut out: only the senders behind it that are far busier than a person are.
    """

    def __init__(self, hits_a_minute: int) -> None:
        self._limit = hits_a_minute
        self._minute = 0
        self._counts = array("I")

    def allows(self, address: bytes, sender: object, hits: int, now: int) -> bool:
        if now // 60 != self._minute:
            self._minute = now // 60
            self._counts = array("I", bytes(4 * _SLOTS))
        if self._add(address, hits) <= self._limit or address in PRIVATE:
            return True
        return self._add((address, sender), hits) <= self._limit // 10

    def _add(self, key: object, hits: int) -> int:
        slot = hash(key) % _SLOTS
        count = self._counts[slot] = self._counts[slot] + hits
        return count
