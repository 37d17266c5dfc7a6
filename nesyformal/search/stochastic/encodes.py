from typing import Any

from nesyformal.claims.stochastic.encodes import judge_at_rest, shows_non_model
from nesyformal.claims.stochastic.recurrent import COMPLETE, at_rest
from nesyformal.context import Context
from nesyformal.search.dispatch import search_derived
from nesyformal.search.stochastic.recurrent import descriptions
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    for description in descriptions(context, partial=context.theory.encoding.aggregation == "union"):
        argument = {"recurrent": description, "claim": search_derived(at_rest(context, description), claim)}
        if description["method"] in COMPLETE or shows_non_model(
            context, judge_at_rest(context, claim, argument)
        ):
            break
    return argument
