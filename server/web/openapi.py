"""The OpenAPI description, made from the route table."""

import inspect
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Annotated, Any, NamedTuple

import msgspec

from ..collect.backends import MAX_HITS, ServerBeacon
from ..counters.endpoints import Counts
from .access import CSRF_HEADER, SESSION_COOKIE, Access
from .endpoint import PREFIX, Endpoint
from .vocabulary import COUNTS, Error, Receipt

Json = dict[str, Any]

_SCHEMES = {
    "token": {"type": "http", "scheme": "bearer", "description": "From `footfall token create`."},
    "share": {"type": "apiKey", "in": "header", "name": "Authorization", "description": "`Share KEY`"},
    "session": {
        "type": "apiKey",
        "in": "cookie",
        "name": SESSION_COOKIE,
        "description": f"Methods other than GET also need the header `{CSRF_HEADER}: 1`.",
    },
}
_SCHEMES_BY_ACCESS = {
    Access.ANYONE: (),
    Access.USER: ("session",),
    Access.ADMIN: ("session",),
    Access.OWNER_IN_PERSON: ("session",),
    Access.SHARE: ("share",),
    Access.GUEST: ("token", "session", "share"),
}


class _Operation(NamedTuple):
    method: str
    path: str
    name: str
    summary: str | None
    open_to: str
    schemes: Sequence[str]
    query: Mapping[str, Json]
    body: Any
    answer: Any
    status: int = 200


# Served outside the table, because they do not go through the gateway's threads.
_QUICK_PATHS = (
    _Operation(
        "POST",
        PREFIX + "/sites/{site}/hits",
        "send_hits",
        "Send hits from a server, as a JSON array or as JSON Lines. Bad rows are reported by index.",
        "tokens with the write scope for the site",
        ("token",),
        {},
        Annotated[list[ServerBeacon], msgspec.Meta(max_length=MAX_HITS)],
        Receipt,
    ),
    _Operation(
        "GET",
        "/counts",
        "read_counts",
        "Lifetime counts of a site, and of some of its pages and articles.",
        "anyone, once the site has turned its public counters on",
        (),
        COUNTS,
        None,
        Counts,
    ),
)


def describe(endpoints: Sequence[Endpoint], base_url: str) -> Json:
    operations = [*map(_operation_of, endpoints), *_QUICK_PATHS]
    shapes = [Error, *(shape for each in operations for shape in (each.body, each.answer))]
    found, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(shapes, found, strict=True))
    paths: dict[str, Json] = {}
    for each in operations:
        paths.setdefault(each.path, {})[each.method.lower()] = _described(each, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Footfall", "version": version("footfall")},
        "servers": [{"url": base_url}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": _SCHEMES},
    }


def _operation_of(endpoint: Endpoint) -> _Operation:
    return _Operation(
        endpoint.method,
        PREFIX + endpoint.path,
        endpoint.handler.__name__,
        inspect.getdoc(endpoint.handler),
        endpoint.access.value,
        _SCHEMES_BY_ACCESS.get(endpoint.access, ("token", "session")),
        endpoint.query,
        endpoint.body,
        endpoint.answer,
        endpoint.status,
    )


def _described(operation: _Operation, schemas: dict[Any, Json]) -> Json:
    def content(shape: Any) -> Json:
        if shape is bytes:
            return {"text/csv": {"schema": {"type": "string"}}}
        return {"application/json": {"schema": schemas[shape]}}

    if operation.answer is type(None):
        success: Json = {"204": {"description": "Done."}}
    else:
        csv = content(bytes) if "format" in operation.query else {}
        success = {
            str(operation.status): {"description": "Done.", "content": content(operation.answer) | csv}
        }
    described: Json = {
        "operationId": operation.name,
        "summary": operation.summary,
        "description": f"Open to {operation.open_to}.",
        "security": [{name: []} for name in operation.schemes],
        "parameters": [
            *(_in_path(name) for name in re.findall(r"{(\w+)}", operation.path)),
            *({"name": name, "in": "query", **about} for name, about in operation.query.items()),
        ],
        "responses": success | {"default": {"description": "A refusal.", "content": content(Error)}},
    }
    if operation.body:
        described["requestBody"] = {"required": True, "content": content(operation.body)}
    return described


def _in_path(name: str) -> Json:
    about = {"description": f"The {name}'s id.", "schema": {"type": "string", "pattern": "^[0-9a-f]+$"}}
    return {"name": name, "in": "path", "required": True, **about}
