"""What the route table declares about an endpoint, and what its handler is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_type_hints

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ..accounts.caller import Caller
from ..accounts.users import User
from ..install import Install
from ..sites import Site
from .access import Access

PREFIX = "/api/v1"

Lane = Literal["records", "reports", "shared", "passwords"]


class Body(Struct, forbid_unknown_fields=True):
    """A request's JSON. A misspelt field is an error, not a change that silently did not happen."""


@dataclass(frozen=True)
class Call:
    """A request that has been admitted."""

    install: Install
    request: Request
    caller: Caller
    address: str
    base_url: str
    response: Response = field(default_factory=Response)  # collects cookies for the answer

    @cached_property
    def site(self) -> Site:
        """The site that the path names, else the share link's."""
        share = self.caller.share
        site = self.install.sites.get(share.site if share else self.request.path_params["site"])
        if site is None:
            raise HTTPException(404, "There is no such site.")
        return site

    @property
    def user(self) -> User:
        assert self.caller.person, "only endpoints for signed-in users ask"
        return self.caller.person


@dataclass(frozen=True)
class Endpoint:
    """The handler's docstring, `body` parameter and return type describe it in OpenAPI."""

    method: str
    path: str
    access: Access
    handler: Callable[..., Any]
    lane: Lane = "records"
    query: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # name: OpenAPI parameter
    answers: Any = None  # the answer's shape, where the return type does not tell it
    status: int = 200
    max_body_bytes: int = 2**20

    @cached_property
    def body(self) -> Any:
        """A Body class, `bytes` for a CSV file, or None."""
        return get_type_hints(self.handler).get("body")

    @cached_property
    def answer(self) -> Any:
        return self.answers or get_type_hints(self.handler)["return"]
