"""A table's parts, as the names of their folders tell of them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"([^_]+)_(\d+)_(\d+)_\d+(_\d+)?")


class Part(NamedTuple):
    folder: Path
    partition: str
    first: int  # of the inserts that it holds
    last: int

    @classmethod
    def at(cls, folder: Path) -> Part | None:
        found = _NAME.fullmatch(folder.name)
        return cls(folder, found[1], int(found[2]), int(found[3])) if found else None

    def is_within(self, others: Iterable[Part]) -> bool:
        """Whether one of the others is this part, or was merged from it."""
        return any(
            other.partition == self.partition
            and other.first <= self.first <= self.last <= other.last
            and other.folder.parent == self.folder.parent
            for other in others
        )


def parts_at(folders: Iterable[Path | str]) -> list[Part]:
    return [part for folder in folders if (part := Part.at(Path(folder)))]
