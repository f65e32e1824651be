"""What a browser is told about the hits that it sent."""

from collections.abc import Sequence
from functools import cache, lru_cache

from starlette.responses import JSONResponse, Response

from ..hit import Hit, Refused
from . import answers
from .cookie import shared_labels
from .gate import Gate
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
        gate = gates.last_known(hits[-1].site) if hits else None
        return stored(is_pixel, _labels(gate, hits[-1].host) if gate else 0)
    gravest = answers.gravest(refusals)
    status, headers = answers.STATUS[gravest.reason], answers.headers(gravest)
    if is_pixel:
        return Response(GIF, status, _PIXEL | headers, "image/gif")
    return JSONResponse(answers.receipt(len(hits), refusals), status, _OPEN | headers)


@cache
def stored(is_pixel: bool, labels: int) -> Response:
    """Tells the tracker of its cookie: in a header, or by the width, all that a script sees of a pixel."""
    if not labels:
        return STORED_GIF if is_pixel else _STORED
    if is_pixel:
        return Response(GIF[:6] + labels.to_bytes(2, "little") + GIF[8:], 200, _PIXEL, "image/gif")
    exposed = {"access-control-expose-headers": "footfall-labels"}  # older browsers take no `*`
    return Response(None, 204, _OPEN | exposed | {"footfall-labels": str(labels)})


@lru_cache(4096)
def _labels(gate: Gate, host: str) -> int:
    """A changed site has a new gate."""
    return shared_labels(gate.site, host)
