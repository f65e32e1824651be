"""Limits on guessing passwords, kept in Redis so that they hold across workers.

A browser in which the user has signed in before carries a proof of that, and has an allowance of its own.
So strangers can use up theirs without locking the user out.
"""

import hmac
from ipaddress import ip_address, ip_network

from ..install import Install
from . import users
from .secret import digest, new_id
from .users import User

WINDOW_SECONDS = 15 * 60
PER_NAME_AND_ADDRESS = 10
PER_ADDRESS = 50
PER_NAME = 100
PER_BROWSER = 10

# A guess is counted before it is checked, so that many at once cannot slip past the limit.
# allow-oom: an owner must be able to sign in while the buffer fills Redis.
_TAKE = """#!lua flags=allow-oom
local wait = 0
for i, key in ipairs(KEYS) do
    if tonumber(redis.call('GET', key) or 0) >= tonumber(ARGV[i + 1]) then
        wait = math.max(wait, 1, redis.call('TTL', key))
    end
end
if wait > 0 then return wait end
for _, key in ipairs(KEYS) do
    redis.call('INCR', key)
    redis.call('EXPIRE', key, ARGV[1], 'NX')
end
return 0
"""
_GIVE_BACK = """#!lua flags=allow-oom
for _, key in ipairs(KEYS) do
    if redis.call('DECR', key) <= 0 then redis.call('DEL', key) end
end
"""


class Throttled(Exception):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many wrong passwords. Try again in {-(-seconds // 60)} min.")
        self.seconds = seconds


def new_proof(user: User) -> str:
    """For a browser in which the user has just given the right password."""
    return _proof(user, new_id())


def authenticate(install: Install, name: str, password: str, address: str, proof: str = "") -> User | None:
    """The user, if the password is right. Raises Throttled after too many wrong ones."""
    user = users.named(install, name)
    limits = _limits(user, name, address, proof)
    keys = [f"{{footfall}}:guesses:{digest(subject)}" for subject in limits]
    if seconds := install.redis.register_script(_TAKE)(keys, [WINDOW_SECONDS, *limits.values()]):
        raise Throttled(seconds)
    if not users.has_password(user, password):
        return None
    install.redis.register_script(_GIVE_BACK)(keys)
    return user


def _limits(user: User | None, name: str, address: str, proof: str) -> dict[str, int]:
    if user and hmac.compare_digest(proof.encode(), _proof(user, proof.partition(".")[0]).encode()):
        return {f"browser {proof}": PER_BROWSER}
    account = user.password_stamp if user else users.folded(name)  # a new password starts afresh
    network = _network(address)
    return {
        f"both {network} {account}": PER_NAME_AND_ADDRESS,
        f"address {network}": PER_ADDRESS,
        f"name {account}": PER_NAME,
    }


def _proof(user: User, browser: str) -> str:
    return f"{browser}.{hmac.digest(user.password_stamp.encode(), browser.encode(), 'sha256').hex()}"


def _network(address: str) -> str:
    """One IPv6 customer has a whole /64 to pick from."""
    return str(ip_network((ip_address(address), 64), strict=False)) if ":" in address else address
