"""Who may do what: users, their sessions, API tokens and share links."""

from .caller import token_may
from .setup import setup_code

__all__ = ["setup_code", "token_may"]
