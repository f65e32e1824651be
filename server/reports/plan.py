"""How much of a question is answered: the metrics that reach far enough back, and from which sample."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..install import Install
from ..store.history import SAMPLES
from .errors import BadQuestion
from .kept import are_hits_kept, require_kept
from .metrics import METRICS, Metric
from .query import build, tables_of
from .question import Question
from .reader import fetch

LARGE_VISITS = 400_000  # a site's period with fewer is never sampled
# The fewest visits that a sample holds. The first puts totals within 2%.
FOR_TOTALS, FOR_ROWS = 100_000, 20_000
_PROBE = 256


class Plan(Struct, frozen=True):
    question: Question  # with the metrics that are answered
    missing: dict[str, str | None]  # the others that need expired rows, each with its earliest day

    def notes(self) -> dict[str, Any]:
        notes: dict[str, Any] = {"missing": self.missing} if self.missing else {}
        return notes | {"sampled": self.question.sample} if self.question.sample > 1 else notes


def make_plan(install: Install, question: Question, *, allows_sample: bool, with_totals: bool) -> Plan:
    """Raises BadQuestion if no metric is left, or not the one that orders the rows."""
    tables = {metric: tables_of(question, metric) for metric in question.metrics}
    refusals: dict[Metric, BadQuestion] = {}
    for metric in question.metrics:
        try:
            require_kept(install, question, tables[metric], f"Counting {metric.name} this way")
        except BadQuestion as refusal:
            refusals[metric] = refusal
    kept = [each for each in question.metrics if each not in refusals]
    if not _will_do(question, kept):
        raise refusals[question.sort if question.sort in refusals else question.metrics[0]]

    missing = {metric.name: refusal.earliest for metric, refusal in refusals.items()}
    quick = [each for each in kept if "hits" not in tables[each]]  # the hits are not sorted by sample
    scanned = {table for each in kept for table in tables[each]} - {"summaries"}
    if allows_sample and scanned and _will_do(question, quick):
        sample = _sample_size(install, question, FOR_TOTALS if with_totals else FOR_ROWS)
        if sample > 1:
            return Plan(replace(question, metrics=tuple(quick), sample=sample), missing)
    has_hits = "visits" in scanned and are_hits_kept(install, question)
    return Plan(replace(question, metrics=tuple(kept), has_hits=has_hits), missing)


def _will_do(question: Question, metrics: list[Metric]) -> bool:
    ranks_rows = bool(question.by) and isinstance(question.sort, Metric)
    return question.sort in metrics if ranks_rows else bool(metrics)


def _sample_size(install: Install, question: Question, enough: int) -> int:
    """The smallest sample that holds enough of the visits that pass the filters; 1 for all of them."""
    visits = _visits(install, replace(question, sample=_PROBE))
    if visits / min(SAMPLES) < enough:
        return 1
    if visits < LARGE_VISITS and _visits(install, replace(question, filters=())) < LARGE_VISITS:
        return 1
    return next(size for size in SAMPLES if visits / size >= enough)


def _visits(install: Install, question: Question) -> float:
    total = replace(question, by=(), metrics=(METRICS["visits"],))
    visits: float = fetch(install, build(total))[0][0]
    return visits
