"""Definition 3.2: `neural-model`, `semantic-encoding`, and `entails`, which puts a formula in place of L."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.finite import intersection, one_step, union
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.system import system_of
from nesyformal.claims.finite.via_operator import may_apply, operator_context
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    theory.reading.check_two_valued()
    if claim.kind == "entails":
        theory.query(claim.options["formula"])


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "of T_P" in argument:
        confirm(may_apply(context.theory), "the limit states need not be those of T_P")
        confirm(
            one_step.judge(context, claim, {"shapes": argument["shapes"]}), "the network does not compute T_P"
        )
        confirm(judge(operator_context(context), claim, argument["of T_P"]), "the claim fails of T_P")
    else:
        aggregation = union if context.theory.encoding.aggregation == "union" else intersection
        failure: Result | None = aggregation.judge(Comparison.of(context, claim, argument), argument)
        if failure is not None:
            return failure
    scope = f"from all {system_of(context, argument['shapes']).size()} starting states"
    if claim.kind == "semantic-encoding":
        return Result("proved", f"the limit states stand for exactly the models, {scope}")
    what = "satisfy the formula" if claim.kind == "entails" else "are models"
    return Result("proved", f"M_N is not empty and all its members {what}, {scope}")
