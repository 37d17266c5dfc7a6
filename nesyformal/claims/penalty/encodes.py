"""Once its optimum is known, penalty knowledge is two-valued knowledge like any other.

Any non-empty set of interpretations is the models of some knowledge base, so `weak-encoding` is `semantic-encoding`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal import catalogue
from nesyformal.claims.penalty.optimum import NoWorse, Optimal, certified, penalty_of, proposed
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.logic.penalty import Penalty
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def _derived(theory: Theory, claim: Claim, optimal: Optimal) -> Theory:
    kind = "semantic-encoding" if claim.kind == "weak-encoding" else claim.kind
    kind = "neural-model" if isinstance(optimal, NoWorse) else kind
    passed = Claim(kind, claim.name, claim.expect, claim.counterexamples, **claim.options)
    return Theory(theory.network, optimal, [passed], theory.encoding)


def passed_on(context: Context, claim: Claim, optimal: Optimal) -> tuple[Context, Claim]:
    key = ("optimal", claim, type(optimal), optimal.least, repr(optimal.cores))
    inner = context.about(key, lambda: _derived(context.theory, claim, optimal))
    return inner, inner.theory.claims[0]


def validate(theory: Theory, claim: Claim) -> None:
    assert isinstance(theory.stated_knowledge, Penalty)
    catalogue.validate(_derived(theory, claim, Optimal(theory.stated_knowledge, None)))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    """A bound on the least penalty is enough to refute a neural model."""
    optimal = proposed(penalty_of(context), argument["optimum"])
    is_bound = isinstance(optimal, NoWorse) and claim.kind != "fidelity"
    if not is_bound:
        certified(context, penalty_of(context), argument["optimum"])
    inner, passed = passed_on(context, claim, optimal)
    result: Result = catalogue.judge_of(inner.theory, passed).judge(inner, passed, argument["claim"])
    confirm(result.verdict == "refuted" or not is_bound, "nothing shows that the penalty is the least")
    return replace(result, notes=[*result.notes, *optimal.notes()])
