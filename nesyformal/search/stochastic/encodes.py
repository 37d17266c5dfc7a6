from typing import Any

from nesyformal.claims.stochastic.encodes import judge_at_rest, shows_non_model
from nesyformal.claims.stochastic.recurrent import COMPLETE, at_rest
from nesyformal.context import Context
from nesyformal.search._derived import search_derived
from nesyformal.search.stochastic.recurrent import descriptions
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    for description in descriptions(context):
        complete = description["method"] in COMPLETE
        if complete or context.theory.encoding.aggregation == "union":
            found = search_derived(at_rest(context, description), claim)
            argument = {"recurrent": description, "claim": found}
            if complete or shows_non_model(context, judge_at_rest(context, claim, argument)):
                break
    return argument
