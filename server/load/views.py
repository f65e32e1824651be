"""The materialized views that add each hit to the summaries and to its visit."""

from hashlib import sha256

from clickhouse_connect.driver import Client

from ..reports.summarize import SUMMARIES, summarize
from ..settings import Settings
from ..store.history import HISTORY, visits_of
from ..store.migrate import expand
from ..store.retention import VISITS, kept_days

SUMMARY_INPUT = "footfall_private.summary_input"  # takes hits for the views alone


def install_views(client: Client, settings: Settings) -> None:
    """Create them, or change them in place, so that no insert goes unseen."""
    unexpired = f"visit_day >= today() - {kept_days(client, VISITS) + VISITS.spare_hours // 24}"
    views = {
        "footfall.summarize": (SUMMARIES, summarize("footfall.hits", "NOT summarized_apart")),
        "footfall_private.summarize": (
            SUMMARIES,
            summarize(SUMMARY_INPUT, "NOT has(summarized_months, toYYYYMM(cell_day))"),
        ),
        "footfall_private.visits_of_hits": (
            HISTORY,
            visits_of("footfall.hits", f"{unexpired} AND NOT summarized_apart"),
        ),
        "footfall_private.visits_of_input": (
            HISTORY,
            visits_of(SUMMARY_INPUT, f"{unexpired} AND NOT has(stored_visit_days, visit_day)"),
        ),
    }
    sql = "SELECT database || '.' || name AS view, comment FROM system.tables WHERE view IN %s"
    installed = {row[0]: row[1] for row in client.query(sql, [list(views)]).result_rows}
    for name, (table, select) in views.items():
        if installed.get(name) != (version := sha256(select.encode()).hexdigest()):
            view = expand(f"{name} $on_cluster", settings)
            client.command(f"CREATE MATERIALIZED VIEW IF NOT EXISTS {view} TO {table} AS {select}")
            client.command(f"ALTER TABLE {view} MODIFY QUERY {select}")
            client.command(f"ALTER TABLE {view} MODIFY COMMENT '{version}'")
