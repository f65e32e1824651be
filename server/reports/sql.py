"""Pieces of SQL. Whatever a user wrote goes in as a bound parameter, and nowhere else."""

from collections.abc import Iterable
from datetime import date
from string import Template

from .dimensions import Dimension
from .periods import Period
from .question import OPERATORS, Filter

Value = str | tuple[str, ...] | date


class Bindings:
    """The parameters of one query. Equal values share a placeholder, so that equal SQL is equal text."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}

    def __call__(self, value: Value) -> str:
        name = self._names.setdefault(value, f"p{len(self._names)}")
        type = "String" if isinstance(value, str) else "Date" if isinstance(value, date) else "Array(String)"
        return f"{{{name}:{type}}}"

    def used_in(self, sql: str) -> dict[str, object]:
        used = {name: value for value, name in self._names.items() if f"{{{name}:" in sql}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in used.items()}


def every(conditions: Iterable[str]) -> str:
    return " AND ".join(f"({each})" for each in dict.fromkeys(conditions) if each) or "1"


def some(conditions: Iterable[str]) -> str:
    return " OR ".join(f"({each})" for each in dict.fromkeys(conditions)) or "0"


def in_period(period: Period, bind: Bindings) -> str:
    return f"$day BETWEEN {bind(period.first)} AND {bind(period.last)}"


def read(dimension: Dimension, bind: Bindings) -> str:
    """The dimension's value on a row, still with its `$fields`."""
    texts = {f"text{place}": bind(text) for place, text in enumerate(dimension.texts)}
    return Template(dimension.sql).safe_substitute(texts)


def domain(dimension: Dimension) -> str:
    """Which rows have the dimension at all; empty if every row does."""
    types = " OR ".join(f"$type = '{type}'" for type in dimension.types)
    return " AND ".join(filter(None, (types and f"({types})", dimension.domain)))


def as_text(dimension: Dimension, value: str) -> str:
    return f"left(toString({value}), 16)" if dimension.kind == "time" else value


def passes(filter: Filter, value: str, bind: Bindings) -> str:
    """Whether a value of the filter's dimension passes it."""
    template, text = OPERATORS[filter.operator].sql, bind(filter.text)
    if filter.dimension.array:
        quantifier = "arrayAll" if filter.is_negative else "arrayExists"
        return f"{quantifier}(item -> {template.format(value='item', text=text)}, {value})"
    return template.format(value=as_text(filter.dimension, value), text=text)
