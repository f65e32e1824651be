"""Random secrets, and the form in which they are stored."""

import hashlib
import secrets


def new_id() -> str:
    return secrets.token_hex(6)


def new_secret() -> str:
    return secrets.token_hex(20)


def digest(secret: str) -> str:
    """A quick hash is enough for 160 random bits: nobody can try them all."""
    return hashlib.sha256(secret.encode()).hexdigest()
