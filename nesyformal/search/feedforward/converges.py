from typing import Any

from nesyformal.context import Context
from nesyformal.search.feedforward.rules import example
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return {"example": example(context)}
