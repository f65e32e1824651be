"""Address ranges, flattened so that each address has one place."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable

from ..hit import Place
from .sources import Range

_END = 2**128 - 1


class Steps:
    """The place of every address: `places[i]` holds from `starts[i]` up to the next start."""

    def __init__(self) -> None:
        self.starts = [0]
        self.places = [Place()]

    def paint(self, first: int, last: int, place: Place) -> None:
        """Put a range over whatever was there."""
        starts, places = self.starts, self.places
        low, high = bisect_left(starts, first), bisect_right(starts, last + 1)
        after = places[high - 1]
        steps = [] if low and places[low - 1] == place else [(first, place)]
        if after != place:
            steps.append((last + 1, after))
        starts[low:high] = [start for start, _ in steps]
        places[low:high] = [value for _, value in steps]

    def at(self, address: int) -> Place:
        return self.places[bisect_right(self.starts, address) - 1]

    def sizes(self, first: int, last: int) -> Counter[Place]:
        """How many of a range's addresses each place has."""
        low, high = bisect_right(self.starts, first) - 1, bisect_right(self.starts, last)
        edges = [first, *self.starts[low + 1 : high], last + 1]
        sizes: Counter[Place] = Counter()
        for place, start, end in zip(self.places[low:high], edges, edges[1:], strict=False):
            sizes[place] += end - start
        return sizes

    def merge(self, other: Steps, combine: Callable[[Place, Place], Place]) -> Steps:
        """Each address gets its two places, combined. Painting amid millions of steps would be slow."""
        merged = Steps()
        for start in sorted(self.starts + other.starts):
            merged.paint(start, _END, combine(self.at(start), other.at(start)))
        return merged

    def over(self, under: Steps) -> Steps:
        """These places, and those of `under` in the gaps."""
        return self.merge(under, lambda upper, lower: upper if upper.country else lower)


def layer(ranges: Iterable[Range]) -> dict[int, Steps]:
    """The steps of each IP version. A later range covers an earlier one."""
    steps = {4: Steps(), 6: Steps()}
    for version, first, last, place in ranges:
        steps[version].paint(first, last, place)
    return steps
