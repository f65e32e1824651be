"""HTTP clients that act as each kind of caller."""

import secrets
from contextlib import ExitStack

import httpx

from footfall.accounts import sessions, shares, tokens, users
from footfall.accounts.secret import new_id

PASSWORD = "correct horse"
_HASH = users._hasher.hash(PASSWORD)  # once, since Argon2 is slow on purpose


def make_user(install, admin=False, sites=None):
    user = users.User(name=f"user-{new_id()}", password_hash=_HASH, admin=admin, sites=sites or {})
    users.records(install).put(user.id, user)
    return user


def new_address():
    """Each client has its own allowance of wrong passwords."""
    return f"2001:db8:{secrets.token_hex(2)}:{secrets.token_hex(2)}::1"


class Clients(ExitStack):
    def __init__(self, install, url):
        super().__init__()
        self._install = install
        self._url = url

    def stranger(self, **headers):
        headers = {"X-Forwarded-For": new_address(), "X-Footfall-CSRF": "1", **headers}
        client = httpx.Client(base_url=f"{self._url}/api/v1", headers=headers, timeout=120, verify=False)
        return self.enter_context(client)

    def signed_in(self, user):
        client = self.stranger()
        secret = sessions.start(self._install, user)
        client.cookies.set("footfall_session", secret, domain="127.0.0.1", path="/api/v1")
        return client

    def user(self, **roles):
        return self.signed_in(make_user(self._install, **roles))

    def bearer(self, secret):
        return self.stranger(Authorization=f"Bearer {secret}")

    def token(self, **reach):
        return self.bearer(tokens.create(self._install, **reach)[1])

    def share(self, site):
        return self.stranger(Authorization=f"Share {shares.create(self._install, site.id).key}")
