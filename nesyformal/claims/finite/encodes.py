"""Definition 3.2: `neural-model`, `semantic-encoding`, and `entails`, which puts a formula in place of L."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.finite import intersection, union
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.context import Context
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    theory.reading.check_two_valued()
    if claim.kind == "entails":
        theory.query(claim.options["formula"])


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    comparison = Comparison.of(context, claim, argument)
    aggregation = union if context.theory.encoding.aggregation == "union" else intersection
    failure: Result | None = aggregation.judge(comparison, argument)
    if failure is not None:
        return failure
    scope = f"from all {comparison.system.size()} starting states"
    if claim.kind == "semantic-encoding":
        return Result("proved", f"the limit states stand for exactly the models, {scope}")
    what = "satisfy the formula" if claim.kind == "entails" else "are models"
    return Result("proved", f"M_N is not empty and all its members {what}, {scope}")
