from typing import Any

from nesyformal.claims.finite.comparison import Comparison
from nesyformal.context import Context
from nesyformal.search.finite import intersection, union
from nesyformal.search.finite.hunt import Hunter
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    hunter = Hunter.of(context)
    aggregation = union if context.theory.encoding.aggregation == "union" else intersection
    return {
        **hunter.base,
        **aggregation.search(hunter, Comparison.of(context, claim, hunter.base), claim.counterexamples),
    }
