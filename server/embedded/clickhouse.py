"""The embedded ClickHouse, as the processes that use it see it."""

import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from ..budget import MB, Budget
from .folder import Folder
from .login import ANALYST, DATABASE, HOST, OWNER, Login


class ClickHouse:
    def __init__(self, folder: Folder, budget: Budget) -> None:
        self.folder = folder
        self._budget = budget

    def urls(self, login: Login) -> dict[str, str]:
        return {
            "clickhouse_url": f"http://{OWNER}:{login.password}@{HOST}:{login.port}",
            "analyst_url": f"http://{ANALYST}:{login.analyst_password}@{HOST}:{login.port}/{DATABASE}",
        }

    def prepare(self, login: Login) -> list[str]:
        adapter = [sys.executable, "-Pm", f"{__package__}.adapter"]
        return [
            *adapter,
            str(self.folder.login),
            str(self._budget.engine // MB),
            str(self._budget.query // MB),
        ]

    def is_ready(self, login: Login) -> bool:
        with closing(HTTPConnection(HOST, login.port, timeout=2)) as link:
            try:
                link.request("GET", f"/?query=SELECT+1&user={OWNER}&password={login.password}")
                return link.getresponse().read() == b"1\n"
            except HTTPException:
                return False

    def tend(self, login: Login) -> None:
        """The engine looks after itself."""
