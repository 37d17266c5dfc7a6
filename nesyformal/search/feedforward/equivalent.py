from typing import Any

from nesyformal.claims.feedforward.equivalent import rules
from nesyformal.context import Context
from nesyformal.search.feedforward.rules import argue_rules, example
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return {"example": example(context), "rules": argue_rules(context, claim, rules(context, claim))}
