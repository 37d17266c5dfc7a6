from typing import Any

from nesyformal.context import Context
from nesyformal.search.smooth.band import is_invariant, search_signs
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    if is_invariant(context):
        return search_signs(context, claim)
    from nesyformal.search.smooth.limit_points import LimitPoints

    return LimitPoints(context, claim).argument()
