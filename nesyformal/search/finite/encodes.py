from contextlib import suppress
from typing import Any

from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.one_step import mismatch
from nesyformal.claims.finite.system import system_of
from nesyformal.claims.finite.via_operator import may_apply, operator_context
from nesyformal.context import Context
from nesyformal.engines.boolean import TooHard, solver_for
from nesyformal.search.finite import intersection, union
from nesyformal.search.finite.hunt import Hunter, shapes_of
from nesyformal.theory import Claim

_MANY_BITS = 200


def search(context: Context, claim: Claim) -> dict[str, Any]:
    shapes = shapes_of(context)
    if len(system_of(context, shapes).bits) > _MANY_BITS and may_apply(context.theory):
        with suppress(TooHard):
            if solver_for(context.circuit).find(mismatch(context, shapes), conflicts=20_000) is None:
                argument = _directly(operator_context(context), claim)
                if "cover" in argument:  # a refutation must be shown in the network's own states
                    return {"shapes": shapes, "of T_P": argument}
    return _directly(context, claim)


def _directly(context: Context, claim: Claim) -> dict[str, Any]:
    hunter = Hunter.of(context)
    aggregation = union if context.theory.encoding.aggregation == "union" else intersection
    comparison = Comparison.of(context, claim, hunter.base)
    return {**hunter.base, **aggregation.search(hunter, comparison, claim.counterexamples)}
