from typing import Any

from nesyformal.claims.feedforward.classifier import onto_question, rules
from nesyformal.context import Context
from nesyformal.search.feedforward.coverage import MAX_PATTERNS, cover
from nesyformal.search.feedforward.rules import argue_rules, example, is_proved
from nesyformal.theory import Claim

_PATTERNS_FOR_A_NOTE = 65


def search(context: Context, claim: Claim) -> dict[str, Any]:
    listed = rules(context, claim)
    argument: dict[str, Any] = {"example": example(context), "rules": argue_rules(context, claim, listed)}
    if is_proved(listed[0].problem, argument["rules"][0]):
        target, tied = onto_question(context, claim)
        limit = MAX_PATTERNS if claim.options.get("onto") else _PATTERNS_FOR_A_NOTE
        argument["onto"] = (
            cover(context, target, tied, limit) if tied else {"witnesses": [[[], *argument["example"]]]}
        )
    return argument
