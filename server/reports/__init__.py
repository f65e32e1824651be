"""Answers questions about a site's traffic. Every function blocks until ClickHouse has answered."""

from .answer import report
from .cancellation import Cancellation
from .catalog import describe_catalog
from .errors import BadQuestion, Cancelled, NotPublic, TooCostly
from .spreadsheet import to_csv
from .status import health, realtime, sparklines
from .trails import funnel, visit_log

__all__ = [
    "BadQuestion",
    "Cancellation",
    "Cancelled",
    "NotPublic",
    "TooCostly",
    "describe_catalog",
    "funnel",
    "health",
    "realtime",
    "report",
    "sparklines",
    "to_csv",
    "visit_log",
]
