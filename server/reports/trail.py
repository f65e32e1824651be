"""A visit's trail: the arrays of `visit_history` that have an item for each page view, event and order."""

from collections.abc import Iterable, Mapping

from .fields import fields_in, fill


def _in_order(array: str) -> str:
    return f"arraySort((item, action) -> action, {array}, actions)"


def _neighbours(fill_function: str, shift_function: str) -> str:
    """For each page view, the path of the one before it or of the one after."""
    is_view = _in_order("arrayMap(type -> type = 'pageview', types)")
    viewed = _in_order("arrayMap((path, type) -> if(type = 'pageview', path, ''), paths, types)")
    found = f"{shift_function}({fill_function}((path, is_view) -> is_view, {viewed}, {is_view}), 1)"
    return f"arraySort((path, place) -> place, {found}, {_in_order('arrayEnumerate(actions)')})"


def _view_seconds() -> str:
    """The views of one page share its stays. Sorting brings them together, also in a very long visit."""
    views = "arrayMap((path, type) -> (path, 0, type = 'pageview'), paths, types)"
    stays = "arrayMap((path, seconds) -> (path, seconds, 0), stay_paths, stay_seconds)"
    both = f"arrayConcat({views}, {stays})"
    by_path = f"arraySort(arrayZip({both}, arrayEnumerate({both})))"
    pages = f"arraySplit((item, number) -> number = 1, {by_path}.1, arrayEnumerateUniq({by_path}.1.1))"
    share = "arraySum(page.2) / greatest(arraySum(page.3), 1)"
    shares = f"arrayFlatten(arrayMap(page -> arrayWithConstant(length(page), {share}), {pages}))"
    return f"arrayResize(arraySort((share, place) -> place, {shares}, {by_path}.2), length(paths))"


# The array that holds each field.
TRAIL = {
    "action": "actions",
    "type": "types",
    "hours": "hours",
    "host": "hosts",
    "path": "paths",
    "title": "titles",
    "name": "names",
    "category": "categories",
    "value": "values",
    "is_exit": "arrayMap(action -> action = last_view, actions)",
    "previous_page": _neighbours("arrayFill", "arrayShiftRight"),
    "next_page": _neighbours("arrayReverseFill", "arrayShiftLeft"),
    "view_seconds": _view_seconds(),
}
IS_ACTION = {"is_action": "visitor != 0"}  # a row's hits are all outside a visit, or none is
STAYS = {"path": "stay_paths", "stay_seconds": "stay_seconds"}


def items(arrays: Iterable[str]) -> dict[str, str]:
    """What each field is called in a lambda, and after an ARRAY JOIN."""
    return {field: f"hit_{field}" for field in arrays}


def array_join(arrays: Mapping[str, str], fields: Iterable[str]) -> frozenset[str]:
    return frozenset(f"{arrays[field]} AS hit_{field}" for field in fields if field in arrays)


def over_trail(function: str, sql: str) -> str:
    """A higher-order function, such as `arrayExists`, of an expression about one hit."""
    names = items(sorted(fields_in(sql) & TRAIL.keys()) or ["type"])  # it needs an array to go over
    arrays = ", ".join(TRAIL[field] for field in names)
    return f"{function}(({', '.join(names.values())}) -> {fill(sql, names | IS_ACTION)}, {arrays})"


def distinct_in_trail[Key](where: str, values: Mapping[Key, str]) -> dict[Key, str]:
    """Gives a visit one row for each combination of these values among its hits that match."""
    value = ", ".join(values.values())
    if not value:
        return {}
    found, matches = over_trail("arrayMap", f"({value})"), over_trail("arrayMap", where)
    row = f"arrayJoin(arrayDistinct(arrayFilter((item, matches) -> matches, {found}, {matches})))"
    return {key: f"{row}.{place}" if len(values) > 1 else row for place, key in enumerate(values, 1)}
