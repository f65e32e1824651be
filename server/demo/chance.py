"""Weighted choice, quick enough to make every field of every hit."""

from bisect import bisect
from collections.abc import Iterable, Mapping
from itertools import accumulate
from random import Random


class Weighted[T]:
    def __init__(self, weights: Mapping[T, float]) -> None:
        self._values = list(weights)
        self._edges = list(accumulate(weights.values()))

    @classmethod
    def ranked(cls, values: Iterable[T]) -> Weighted[T]:
        """Zipf's law: the second comes half as often as the first, and the tenth a tenth as often."""
        return cls({value: 1 / rank for rank, value in enumerate(values, 1)})

    def pick(self, random: Random) -> T:
        return self._values[bisect(self._edges, random.random() * self._edges[-1])]
