"""What the analyst may do. The engine's own access control enforces all of it.

Two of the engine's users share the work. Only chdb's restricted user is kept from every local file, so
it runs the query; but it cannot write the result to the adapter's pipe. The session therefore belongs
to a user whose one right is to run a query as that one.
"""

import os
from collections.abc import Iterable

from ..login import ANALYST, DATABASE

READER = "chdb_restricted_local_filesystem"
BEGIN_SESSION = f"EXECUTE AS {ANALYST}"
QUERY_PREFIX = f"EXECUTE AS {READER} ".encode()

SECONDS = 300
CONCURRENT_QUERIES = 4
QUEUE_SECONDS = 30

# Those that describe the engine or the schema. The engine leaves out rows about tables it may not see.
SYSTEM_TABLES = (
    "columns contributors data_type_families databases formats functions keywords numbers numbers_mt one "  # noqa: SIM905
    "settings table_engines table_functions tables time_zones zeros".split()
)

# Some text settings name a file or a server, so all are fixed but those known to be harmless.
_HARMLESS = (
    "database|log_comment|count_distinct_implementation|.*_representation|format_custom_.*_delimiter"
    "|output_format_pretty_grid_charset|output_format_sql_insert_table_name"
)
FIXED_SETTINGS = f"""
    SELECT name FROM system.settings
    WHERE type IN ('String', 'URI') AND NOT match(name, '^({_HARMLESS})$')
        OR tier = 'Experimental'
        OR name IN ('dialect', 'implicit_select', 'max_untracked_memory', 'send_logs_level')
"""


def set_up(fixed_settings: Iterable[str], memory_mb: int) -> list[str]:
    memory = memory_mb << 20
    cores = os.cpu_count() or 1
    limits = ", ".join(
        [
            f"max_execution_time = {SECONDS} MIN 0.001 MAX {SECONDS}",
            f"max_memory_usage = {memory} MIN 1 MAX {memory}",
            f"max_memory_usage_for_user = {memory} CONST",
            f"max_temporary_data_on_disk_size_for_user = {4 * memory} CONST",
            f"max_threads = {max(1, cores // 2)} MIN 1 MAX {cores}",
            "allow_introspection_functions = 0 CONST",
            *(f"`{name}` CONST" for name in fixed_settings),
        ]
    )
    system_tables = [f"system.{table}" for table in SYSTEM_TABLES]
    return [
        f"REVOKE ALL ON *.* FROM {READER}",
        f"GRANT SELECT, SHOW, dictGet ON {DATABASE}.* TO {READER}",
        *(f"GRANT SELECT ON {table} TO {READER}" for table in system_tables),
        # Under chdb, system tables need no grant, and some hold the text of other users' queries.
        f"CREATE ROW POLICY hidden ON system.* USING currentUser() != '{READER}' TO ALL",
        f"CREATE ROW POLICY shown ON {', '.join(system_tables)} USING 1 TO ALL",
        f"ALTER USER {READER} SETTINGS {limits}, readonly = 2 CONST",
        f"CREATE USER {ANALYST} SETTINGS {limits}",
        f"GRANT IMPERSONATE ON {READER} TO {ANALYST}",
    ]
