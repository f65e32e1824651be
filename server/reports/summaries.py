"""The daily summaries: the view that fills them, and how a measure is counted from them."""

from collections import Counter, defaultdict
from hashlib import sha256
from typing import NamedTuple

from clickhouse_connect.driver import Client
from msgspec.structs import replace

from ..settings import Settings
from ..store.migrate import expand
from .dimensions import DAY, DIMENSIONS, HOUR, WHOLE_SITE, Dimension
from .measures import MEASURES, Anchor, Measure
from .question import Question
from .scans import Count, Scan
from .sql import Bindings, domain, every, passes, read

SUMMARY_INPUT = "footfall_private.summary_input"
STREAM = "stream"  # in place of a dimension, on the rows that keep the loader's stamps

_SUMMARIES = (WHOLE_SITE, *(each for each in DIMENSIONS.values() if each.summary is not None))
_STORED = {each.stored: replace(each, level=0) for each in MEASURES.values() if each.summarized}
_ROW = Anchor("summary", "day", "toDateTime(day, 'UTC') + toUInt8OrZero(value) * 3600", "value")
# A visit's exit page moves with each page view, and the pages' summary has counted those already.
_EXITS = {"moves_in": MEASURES["views"], "moves_out": MEASURES["onward_views"]}


def count_summaries(question: Question, measure: Measure, bind: Bindings) -> Count | None:
    """None if no summary holds the measure by all of the question's dimensions."""
    if not all(map(measure.reads, question.dimensions)):
        return None
    wanted = {_home(each) for each in question.dimensions if each.seconds != DAY}
    if DIMENSIONS["exit_page"] in question.dimensions:
        measure = _EXITS[measure.stored]
    fitting = (each for each in _SUMMARIES if wanted <= {each.name, each.within} and measure.is_in(each))
    summary = next((each for each in fitting if not each.sparse or question.skips_empty(each)), None)
    if summary is None:
        return None

    def value(dimension: Dimension) -> str:
        if dimension.kind == "time" or "$page" in dimension.sql:
            return read(dimension, _ROW, bind)
        return "within" if dimension.name == summary.within else "value"

    where = [
        f"site = {bind(question.site.id)} AND dimension = '{summary.name}'",
        f"day BETWEEN {bind(question.period.first)} AND {bind(question.period.last)}",
        *(passes(each, value(each.dimension), bind) for each in question.filters),
    ]
    scan = Scan("footfall.summaries", every(where), tuple(map(value, question.by)), reads_hits=False)
    return Count(scan, lambda _: measure.over_summaries())


def _home(dimension: Dimension) -> str:
    """The dimension from whose values this one's follow."""
    if dimension.seconds == HOUR:
        return "hour_of_day"
    return "path" if "$page" in dimension.sql or dimension.name == "exit_page" else dimension.name


def install_views(client: Client, settings: Settings) -> None:
    """Create the views that fill the summaries, or change them in place, so that no insert goes unseen."""
    views = {
        "footfall.summarize": summarize("footfall.hits", "NOT summarized_apart"),
        "footfall_private.summarize": summarize(
            SUMMARY_INPUT, "NOT has(summarized_months, toYYYYMM(cell_day))"
        ),
    }
    sql = "SELECT database || '.' || name, comment FROM system.tables WHERE name = 'summarize'"
    installed = {row[0]: row[1] for row in client.query(sql).result_rows}
    for name, select in views.items():
        if installed.get(name) != (version := sha256(select.encode()).hexdigest()):
            view = expand(f"{name} $on_cluster", settings)
            client.command(f"CREATE MATERIALIZED VIEW IF NOT EXISTS {view} TO footfall.summaries AS {select}")
            client.command(f"ALTER TABLE {view} MODIFY QUERY {select}")
            client.command(f"ALTER TABLE {view} MODIFY COMMENT '{version}'")


def summarize(table: str, wanted: str) -> str:
    """Each hit is copied to each cell that it adds to, with a bit for each measure that counts it there.

    One more cell, of no site, keeps the loader's stamp, in the same part as the figures that it stands for.
    """
    bits = {measure: 1 << place for place, measure in enumerate(_STORED.values())}
    masks: Counter[_Cell] = Counter()
    tests: dict[str, Counter[str]] = defaultdict(Counter)
    for measure, bit in bits.items():
        tests[measure.anchor.day][measure.where] += bit
        masks.update({_cell(each, measure.anchor): bit for each in _SUMMARIES if measure.is_in(each)})
    stamp_bit = masks[_Cell(STREAM, "stream", "''", "stream_position != 0")] = 1 << len(bits)
    counted = " + ".join(
        f"({day} = cell_day) * ({' + '.join(f'({where}) * {mask}' for where, mask in wheres.items())})"
        for day, wheres in tests.items()
    )
    cell_masks = (f"({cell.rows}) * {mask}" if cell.rows else str(mask) for cell, mask in masks.items())
    inputs = {value: f"in{place}" for place, value in enumerate(dict.fromkeys(each.value for each in bits))}
    aggregates = (
        f"{each.over_hits(inputs[each.value], f'bitAnd(bits, {bit}) != 0', state=True)} AS {each.stored}"
        for each, bit in bits.items()
    )
    return f"""
        SELECT if(cell = {len(masks)}, '', hit_site) AS site,
            {[cell.dimension for cell in masks]}[cell] AS dimension, cell_value AS value,
            cell_within AS within, cell_day AS day, {", ".join(aggregates)},
            maxIf(stamp, cell = {len(masks)}) AS stream_position
        FROM (
            SELECT site AS hit_site, stream_position AS stamp, cell_day,
                toUInt32({counted} + {stamp_bit}) AS counted,
                {", ".join(f"{value} AS {name}" for value, name in inputs.items())},
                [{", ".join(cell.value for cell in masks)}] AS cell_values,
                [{", ".join(cell.within for cell in masks)}] AS cell_withins,
                CAST([{", ".join(cell_masks)}], 'Array(UInt32)') AS cell_masks
            FROM {table} ARRAY JOIN if(day = visit_day, [day], [day, visit_day]) AS cell_day WHERE {wanted}
        )
        ARRAY JOIN {list(range(1, len(masks) + 1))} AS cell, cell_values AS cell_value,
            cell_withins AS cell_within, cell_masks AS cell_mask
        WHERE (bitAnd(counted, cell_mask) AS bits) != 0
        GROUP BY hit_site, cell, cell_value, cell_within, cell_day"""


class _Cell(NamedTuple):
    dimension: str
    value: str
    within: str
    rows: str  # which hits have a value


def _cell(summary: Dimension, anchor: Anchor) -> _Cell:
    bind = Bindings()
    value = read(summary, anchor, bind)
    within = read(DIMENSIONS[summary.within], anchor, bind) if summary.within else "''"
    rows = f"{value} != ''" if summary.sparse else domain(summary, anchor)
    return _Cell(summary.name, f"toString({value})" if summary.seconds else value, within, rows)
