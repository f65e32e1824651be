"""What a session, a token or a share link may do, as things stand now."""

from msgspec import Struct

from ..install import Install
from . import tokens, users
from .shares import Share
from .tokens import Scope, Token
from .users import Role, User


class Caller(Struct, frozen=True, kw_only=True):
    """With nothing set, a stranger."""

    user: User | None = None  # who signed in, or who made the token
    token: Token | None = None
    share: Share | None = None

    @property
    def person(self) -> User | None:
        """The user, if signed in rather than acting through a token."""
        return None if self.token else self.user

    def may(self, scope: Scope, site_id: str) -> bool:
        """A token reaches no further than it was given, nor than its user does."""
        if self.token and not (
            scope in self.token.scopes and (self.token.sites is None or site_id in self.token.sites)
        ):
            return False
        if self.user is None:
            return self.token is not None
        role = self.user.role(site_id)
        return role == "owner" or (role == "viewer" and scope == "read")

    def role(self, site_id: str) -> Role | None:
        if not self.may("read", site_id):
            return None
        return "owner" if self.may("manage", site_id) else "viewer"

    def owns_every_site(self) -> bool:
        """Those to come as well."""
        if self.token and (self.token.sites is not None or "manage" not in self.token.scopes):
            return False
        return self.user.admin if self.user else self.token is not None


def with_token(install: Install, secret: str) -> Caller:
    token = tokens.find(install, secret)
    if token is None or token.user is None:
        return Caller(token=token)
    user = users.records(install).get(token.user)
    return Caller(user=user, token=token) if user else Caller()


def token_may(install: Install, token: str, site_id: str, scope: Scope) -> bool:
    return with_token(install, token).may(scope, site_id)
