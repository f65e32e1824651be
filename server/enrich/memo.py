"""A cache that a flood of distinct or long inputs cannot grow."""

from collections.abc import Callable
from typing import Any

LONGEST_KEY = 2048
ENTRY_BYTES = 300
BYTES_PER_CHARACTER = 5  # the text, and the answer that is made from it

FULL_BYTES = 80_000_000  # of all of a process's memos together

_share = 1.0


def limit(budget_bytes: int) -> None:
    """Shrink every memo of this process in proportion."""
    global _share
    _share = min(budget_bytes / FULL_BYTES, 1)


class Memo[Key: str | tuple[Any, ...], Value](dict[Key, Value]):
    """`memo[key]` is `compute(key)`. A key is a text, or a tuple of a text and a site's rules.

    The budget is in bytes, not entries, so that it holds many short keys or few long ones. When it is spent
    the memo starts afresh: popular keys are back at once, and a known key costs one dictionary look-up.
    """

    def __init__(self, compute: Callable[[Key], Value], megabytes: float) -> None:
        self._compute = compute
        self._budget = megabytes * 1e6
        self._spent = 0

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        length = len(key if isinstance(key, str) else key[0])
        if length <= LONGEST_KEY:
            if self._spent > self._budget * _share:
                self.clear()
                self._spent = 0
            self._spent += ENTRY_BYTES + BYTES_PER_CHARACTER * length
            self[key] = value
        return value
