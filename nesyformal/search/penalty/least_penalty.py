from typing import Any

from nesyformal.claims.penalty.optimum import penalty_of
from nesyformal.context import Context
from nesyformal.search.penalty.maxsat import find_optimum
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return find_optimum(penalty_of(context))
