"""The least penalty is finite, and no more than `at_most`."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.penalty.optimum import certified, penalty_of
from nesyformal.context import Context
from nesyformal.exact import exact, spelled
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    exact(claim.options.get("at_most", 0))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    least = certified(context, penalty_of(context), argument).least
    if least is None:
        return Result("refuted", "the infinite sentences contradict each other")
    if least > (most := exact(claim.options.get("at_most", least))):
        return Result("refuted", f"the least penalty is {spelled(least)}, above {spelled(most)}", value=least)
    return Result("proved", f"the least penalty is {spelled(least)}", value=least)
