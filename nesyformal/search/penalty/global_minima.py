from typing import Any

from nesyformal.claims.penalty.global_minima import energy_context
from nesyformal.context import Context
from nesyformal.search.penalty import encodes
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    inner = energy_context(context, claim)
    return encodes.search(inner, inner.theory.claims[0])
