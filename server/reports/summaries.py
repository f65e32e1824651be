"""The daily summaries: the view that fills them, and how a measure is counted from them."""

from hashlib import sha256

from clickhouse_connect.driver import Client

from ..settings import Settings
from ..store.migrate import expand
from .dimensions import DAY, DIMENSIONS, HOUR, WHOLE_SITE, Dimension
from .measures import MEASURES, Anchor, Measure
from .question import Question
from .scans import Count, Scan
from .sql import Bindings, domain, every, passes, read

_HOURS = DIMENSIONS["hour_of_day"]
_SUMMARIES = (WHOLE_SITE, *(each for each in DIMENSIONS.values() if each.summary is not None))
_STORED = {each.stored: each for each in MEASURES.values() if each.summarized}
_ROW = Anchor("summary", "day", "toDateTime(day, 'UTC') + toUInt8OrZero(value) * 3600")


def count_summaries(question: Question, measure: Measure, bind: Bindings) -> Count | None:
    """None if no summary holds the measure by all of the question's dimensions."""
    wanted = {
        _HOURS.name if each.seconds == HOUR else each.name
        for each in question.dimensions
        if each.seconds != DAY
    }
    fitting = (each for each in _SUMMARIES if wanted <= {each.name, each.within} and measure.is_in(each))
    summary = min(fitting, key=lambda each: each.name not in (wanted or {""}), default=None)
    if summary is None:
        return None

    def value(dimension: Dimension) -> str:
        if dimension.kind == "time":
            return read(dimension, _ROW, bind)
        return "value" if dimension == summary else "within"

    where = [
        f"site = {bind(question.site.id)} AND dimension = '{summary.name}'",
        f"day BETWEEN {bind(question.period.first)} AND {bind(question.period.last)}",
        *(passes(each, value(each.dimension), bind) for each in question.filters),
    ]
    scan = Scan("footfall.summaries", every(where), tuple(map(value, question.by)), reads_hits=False)
    return Count(scan, measure.aggregate("" if measure.function == "sum" else "Merge", measure.stored))


def install_views(client: Client, settings: Settings) -> None:
    """Create the view that fills the summaries, or change it in place, so that no insert goes unseen."""
    select = _select()
    version = sha256(select.encode()).hexdigest()
    found = client.query(
        "SELECT comment FROM system.tables WHERE database = 'footfall' AND name = 'summarize'"
    )
    if [(version,)] == [tuple(row) for row in found.result_rows]:
        return
    view = expand("footfall.summarize $on_cluster", settings)
    client.command(f"CREATE MATERIALIZED VIEW IF NOT EXISTS {view} TO footfall.summaries AS {select}")
    client.command(f"ALTER TABLE {view} MODIFY QUERY {select}")
    client.command(f"ALTER TABLE {view} MODIFY COMMENT '{version}'")


def _select() -> str:
    """Each hit is copied once for each cell that it adds to: a summary's value, as some measures read it."""
    bind = Bindings()
    cells: dict[tuple[str, str, str, str], int] = {}
    for summary in _SUMMARIES:
        for bit, measure in enumerate(_STORED.values()):
            if measure.is_in(summary):
                value = f"toString({read(summary, measure.anchor, bind)})"
                within = read(DIMENSIONS[summary.within], measure.anchor, bind) if summary.within else "''"
                cell = (f"'{summary.name}'", value, f"toString({within})", domain(summary))
                cells[cell] = cells.get(cell, 0) | 1 << bit
    names, values, withins, domains = zip(*cells, strict=True)
    masks = [f"if({rows or 1}, {mask}, 0)" for rows, mask in zip(domains, cells.values(), strict=True)]
    counted = " + ".join(
        f"if({each.anchor.day} = cell_day AND {each.where}, {1 << bit}, 0)"
        for bit, each in enumerate(_STORED.values())
    )
    inputs = "".join(f", {each.value} AS in_{name}" for name, each in _STORED.items() if each.value != "1")
    aggregates = ", ".join(_aggregate(each, bit) for bit, each in enumerate(_STORED.values()))
    return f"""
        SELECT site, cell_name AS dimension, cell_value AS value, cell_within AS within, cell_day AS day,
            {aggregates}
        FROM (
            SELECT site, cell_day, toUInt32({counted}) AS counted{inputs},
                [{", ".join(values)}] AS cell_values, [{", ".join(withins)}] AS cell_withins,
                [{", ".join(masks)}] AS cell_masks
            FROM footfall.hits ARRAY JOIN if(day = visit_day, [day], [day, visit_day]) AS cell_day
        )
        ARRAY JOIN [{", ".join(names)}] AS cell_name, cell_values AS cell_value, cell_withins AS cell_within,
            cell_masks AS cell_mask
        WHERE (bitAnd(counted, cell_mask) AS bits) != 0
        GROUP BY site, cell_name, cell_value, cell_within, cell_day"""


def _aggregate(measure: Measure, bit: int) -> str:
    name, counts = measure.stored, f"bitTest(bits, {bit})"
    if measure.value == "1":
        return f"countIf({counts}) AS {name}"
    state = "If" if measure.function == "sum" else "StateIf"
    return f"{measure.function}{state}(in_{name}, {counts}) AS {name}"
