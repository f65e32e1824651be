"""What the analyst may do. The engine's own access control enforces all of it.

Two of the engine's users share the work. Only chdb's restricted user is kept from every local file, so
it runs the query; but it cannot write the result to the adapter's pipe. The session therefore belongs
to a user whose one right is to run a query as that one.
"""

from collections.abc import Iterable

from ..login import ANALYST, DATABASE

READER = "chdb_restricted_local_filesystem"
BEGIN_SESSION = f"EXECUTE AS {ANALYST}"
QUERY_PREFIX = f"EXECUTE AS {READER} ".encode()

SECONDS = 300
CONCURRENT_QUERIES = 4

# Those that describe the engine or the schema. The engine leaves out rows about tables it may not see.
SYSTEM_TABLES = (
    "columns contributors data_type_families databases formats functions keywords numbers numbers_mt one "  # noqa: SIM905
    "settings table_engines table_functions tables time_zones zeros".split()
)

# Some text settings name a file to read or write, so all are fixed but those known to be harmless.
_HARMLESS = (
    "database|log_comment|count_distinct_implementation|.*_representation|format_custom_.*_delimiter"
    "|output_format_pretty_grid_charset|output_format_sql_insert_table_name"
)
FIXED_SETTINGS = (
    f"SELECT name FROM system.settings WHERE type = 'String' AND NOT match(name, '^({_HARMLESS})$')"
)


def set_up(fixed_settings: Iterable[str], memory_mb: int) -> list[str]:
    memory = memory_mb << 20
    limits = ", ".join(
        [
            f"max_execution_time = {SECONDS} MIN 0.001 MAX {SECONDS}",
            f"max_memory_usage = {memory} MIN 1 MAX {memory}",
            f"max_memory_usage_for_user = {memory} CONST",
            "allow_introspection_functions = 0 CONST",
            "dialect CONST",
            *(f"`{name}` CONST" for name in fixed_settings),
        ]
    )
    return [
        f"REVOKE ALL ON *.* FROM {READER}",
        f"GRANT SELECT, SHOW, dictGet ON {DATABASE}.* TO {READER}",
        *(f"GRANT SELECT ON system.{table} TO {READER}" for table in SYSTEM_TABLES),
        f"ALTER USER {READER} SETTINGS {limits}, readonly = 2 CONST",
        f"CREATE USER {ANALYST} SETTINGS {limits}",
        f"GRANT IMPERSONATE ON {READER} TO {ANALYST}",
    ]
