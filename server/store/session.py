"""A ClickHouse session as a fence: once it is closed, nothing that its owner sends is stored any more.

The server runs one query of a session at a time, and forgets all sessions when it restarts.
"""

import secrets
from typing import Any

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import DatabaseError, OperationalError

NOT_FOUND, IS_LOCKED = 372, 373
_IDLE_SECONDS = 3600  # the most that a server allows by default


class Session:
    def __init__(self, client: Client, role: str) -> None:
        self.id = f"{role}-{secrets.token_hex(8)}"
        client.command("SELECT 1", settings={"session_id": self.id, "session_timeout": _IDLE_SECONDS})
        self.settings = _within(self.id)


def close_session(client: Client, id: str) -> bool:
    """False while one of its queries is still running."""
    try:
        for _ in range(2):  # the second time, to see that it is gone
            client.command("SELECT 1", settings=_within(id) | {"close_session": 1})
    except DatabaseError as error:
        if error.code not in (NOT_FOUND, IS_LOCKED):
            raise
        return error.code == NOT_FOUND
    raise OperationalError("ClickHouse did not close a session. A proxy must pass on its session parameters.")


def _within(id: str) -> dict[str, Any]:
    return {"session_id": id, "session_check": 1, "session_timeout": _IDLE_SECONDS}
