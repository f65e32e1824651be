import tracemalloc

import pytest

from footfall.enrich.memo import LONGEST_KEY, Memo


def test_a_repeated_key_is_computed_once():
    calls = []
    memo = Memo(calls.append, megabytes=1)
    assert [memo["a"], memo["a"], memo["a", ("rule",)]] == [None] * 3
    assert calls == ["a", ("a", ("rule",))]


def test_a_long_key_is_answered_but_not_kept():
    memo = Memo(len, megabytes=1)
    assert memo["x" * (LONGEST_KEY + 1)] == LONGEST_KEY + 1
    assert not memo


@pytest.mark.parametrize("length", [1, 100, 2000])
def test_a_flood_of_distinct_keys_stays_within_the_budget(length):
    memo = Memo(str.upper, megabytes=0.2)
    tracemalloc.start()
    try:
        for number in range(5000):
            memo[f"{number}{'x' * length}"]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200_000
