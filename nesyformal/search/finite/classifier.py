from typing import Any

from nesyformal.claims.finite.classifier import as_entailment
from nesyformal.context import Context
from nesyformal.search.finite import encodes
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return encodes.search(*as_entailment(context, claim))
