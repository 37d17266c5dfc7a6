from typing import Any

from nesyformal.claims.transfer.networks import conditions_of
from nesyformal.context import Context
from nesyformal.engines.shapes import propose_shapes
from nesyformal.search.finite.hunt import shapes_of
from nesyformal.search.transfer.conditions import violations
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    shapes = [propose_shapes(claim.options["network"]), shapes_of(context)]
    return {"shapes": shapes, **violations(context.circuit, conditions_of(context, claim, shapes))}
