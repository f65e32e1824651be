"""The OpenAPI description, made from the route table."""

import inspect
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from .access import CSRF_HEADER, SESSION_COOKIE, Access
from .endpoint import PREFIX, Endpoint
from .vocabulary import Error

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


def describe(endpoints: Sequence[Endpoint], base_url: str) -> Json:
    shapes = [Error, *(shape for endpoint in endpoints for shape in (endpoint.body, endpoint.answer))]
    found, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(shapes, found, strict=True))
    paths: dict[str, Json] = {}
    for endpoint in endpoints:
        paths.setdefault(PREFIX + endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Footfall", "version": version("footfall")},
        "servers": [{"url": base_url}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": _SCHEMES},
    }


def _operation(endpoint: Endpoint, schemas: dict[Any, Json]) -> Json:
    def content(shape: Any) -> Json:
        if shape is bytes:
            return {"text/csv": {"schema": {"type": "string"}}}
        return {"application/json": {"schema": schemas[shape]}}

    if endpoint.answer is type(None):
        success: Json = {"204": {"description": "Done."}}
    else:
        csv = content(bytes) if "format" in endpoint.query else {}
        success = {str(endpoint.status): {"description": "Done.", "content": content(endpoint.answer) | csv}}
    operation: Json = {
        "operationId": endpoint.handler.__name__,
        "summary": inspect.getdoc(endpoint.handler),
        "description": f"Open to {endpoint.access.value}.",
        "security": [{name: []} for name in _SCHEMES_BY_ACCESS.get(endpoint.access, ("token", "session"))],
        "parameters": [
            *(_in_path(name) for name in re.findall(r"{(\w+)}", endpoint.path)),
            *({"name": name, "in": "query", **about} for name, about in endpoint.query.items()),
        ],
        "responses": success | {"default": {"description": "A refusal.", "content": content(Error)}},
    }
    if endpoint.body:
        operation["requestBody"] = {"required": True, "content": content(endpoint.body)}
    return operation


def _in_path(name: str) -> Json:
    about = {"description": f"The {name}'s id.", "schema": {"type": "string", "pattern": "^[0-9a-f]+$"}}
    return {"name": name, "in": "path", "required": True, **about}
