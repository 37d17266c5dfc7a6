from typing import Any

from nesyformal.claims.penalty.encodes import passed_on
from nesyformal.claims.penalty.optimum import penalty_of, proposed
from nesyformal.context import Context
from nesyformal.search._derived import search_derived
from nesyformal.search.penalty.maxsat import find_optimum
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    optimum = find_optimum(penalty_of(context))
    inner, passed = passed_on(context, claim, proposed(penalty_of(context), optimum))
    return {"optimum": optimum, "claim": search_derived(inner, passed)}
