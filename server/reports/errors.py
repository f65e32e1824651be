"""Why a question gets no answer."""

from datetime import date


class BadQuestion(Exception):
    """The question is malformed, has no meaning, or needs hits or visits from before the day `earliest`."""

    def __init__(self, message: str, earliest: date | None = None) -> None:
        super().__init__(message)
        self.earliest = earliest.isoformat() if earliest else None


class TooCostly(Exception):
    """The answer would take more time or memory than a report may use."""


class NotPublic(Exception):
    """A share link asked about single people."""


class Cancelled(Exception):
    """Nobody waits for the answer any more."""
