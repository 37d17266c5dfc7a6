from typing import Any

from nesyformal.context import Context
from nesyformal.search.finite.hunt import Found, Hunter, up_to
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    hunter = Hunter.of(context)
    goal = hunter.limits.unstable
    outcome = hunter.hunt(goal)
    if not isinstance(outcome, Found):
        return {**hunter.base, "cover": outcome}
    cycles = up_to(
        claim.counterexamples, hunter.distinct(goal, outcome, hunter.system.bits, whole_cycles=True)
    )
    return {"shapes": hunter.base["shapes"], "cycles": [found.stored() for found in cycles]}
