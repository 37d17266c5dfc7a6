"""Without a network, `entails` is the logic's own entailment: every model satisfies the formula."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.finite.replay import interpretation_of
from nesyformal.claims.penalty.optimum import Optimal, certified, penalty_of
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.errors import confirm
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    theory.formula(claim.options["formula"])


def countermodel(context: Context, claim: Claim, optimal: Optimal) -> int:
    circuit, formula = context.circuit, context.theory.formula(claim.options["formula"])
    atoms = atom_inputs(circuit, optimal.atoms)
    return circuit.all_of((optimal.models(circuit, atoms), -formula.literal(circuit, atoms)))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    optimal = certified(context, penalty_of(context), argument["optimum"])
    formula = context.theory.formula(claim.options["formula"])
    if models := [interpretation_of(optimal.atoms, true) for true in argument["countermodels"]]:
        confirm(
            all(optimal.is_model(m) and not formula.holds(m) for m in models),
            "a countermodel does not replay",
        )
        counterexamples = [Counterexample((), model, None, [str(formula)]) for model in models]
        result = refuted("an interpretation of least penalty does not satisfy the formula", counterexamples)
    else:
        context.impossible(countermodel(context, claim, optimal))
        result = Result("proved", "every interpretation of least penalty satisfies the formula")
    result.notes = optimal.notes()
    return result
