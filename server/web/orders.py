"""Striking an order."""

from starlette.exceptions import HTTPException

from ..load import strike
from .endpoint import Body, Call


class Order(Body):
    id: str


def strike_order(call: Call, body: Order) -> None:
    """Take an order out of every figure, for good. It must be among the hits that are still kept."""
    if not body.id or not strike.strike_order(call.install, call.site.id, body.id):
        raise HTTPException(404, "No stored hit is an order with this id.")
