from typing import Any

from nesyformal.claims.stochastic.encodes import judge_at_rest, shows_non_model
from nesyformal.claims.stochastic.recurrent import at_rest
from nesyformal.context import Context
from nesyformal.search._derived import search_derived
from nesyformal.search.stochastic.recurrent import describe
from nesyformal.theory import Claim

_FEW_ESCAPES = 300


def search(context: Context, claim: Claim) -> dict[str, Any]:
    def argued(description: dict[str, Any] | None) -> dict[str, Any]:
        assert description is not None
        return {"recurrent": description, "claim": search_derived(at_rest(context, description), claim)}

    if description := describe(context, _FEW_ESCAPES):
        return argued(description)
    if context.theory.encoding.aggregation == "union":
        among_fixed_points = argued({"method": "fixed"})
        if shows_non_model(context, judge_at_rest(context, claim, among_fixed_points)):
            return among_fixed_points
    return argued(describe(context))
