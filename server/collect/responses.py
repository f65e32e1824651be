"""What a browser is told about the hits that it sent."""

from collections.abc import Sequence

from starlette.responses import JSONResponse, Response

from ..hit import Hit, Refused
from . import answers
from .gates import Gates

GIF = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")

_OPEN = {"access-control-allow-origin": "*", "access-control-expose-headers": "*"}
_PIXEL = _OPEN | {"cache-control": "no-store", "cross-origin-resource-policy": "cross-origin"}
_STORED = Response(None, 204, {"access-control-allow-origin": "*"})
STORED_GIF = Response(GIF, 200, _PIXEL, "image/gif")
PREFLIGHT = Response(
    None, 204, _OPEN | {"access-control-allow-headers": "content-type", "access-control-max-age": "86400"}
)


def to_hits(gates: Gates, is_pixel: bool, hits: Sequence[Hit], refusals: dict[int, Refused]) -> Response:
    if not refusals:
        return STORED_GIF if is_pixel else _STORED
    gravest = answers.gravest(refusals)
    status, headers = answers.STATUS[gravest.reason], answers.headers(gravest)
    if is_pixel:
        return Response(GIF, status, _PIXEL | headers, "image/gif")
    return JSONResponse(answers.receipt(len(hits), refusals), status, _OPEN | headers)
