from typing import Any

from nesyformal.claims.feedforward.encodes import another_state, rules, tied_atoms, twins, wanted_models
from nesyformal.claims.feedforward.subject import subject_of
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.engines.bounds import argue
from nesyformal.search.feedforward.coverage import MAX_PATTERNS, cover
from nesyformal.search.feedforward.rules import argue_rules, example, is_proved
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    subject = subject_of(context)
    argument: dict[str, Any] = {"example": example(context)}
    if context.theory.encoding.aggregation == "intersection":
        problem = another_state(context, subject.example(argument))
        argument["another"] = argue(problem)
        if not is_proved(problem, argument["another"]):
            return argument
    listed = rules(context, claim)
    argument["rules"] = argue_rules(context, claim, listed)
    if claim.kind == "semantic-encoding" and all(
        map(is_proved, (rule.problem for rule in listed), argument["rules"])
    ):
        literal, second = twins(context, claim)
        pair = solver_for(context.circuit).find(literal)
        suspects = []
        for literals in (subject.literals, subject.literals | second) if pair is not None else ():
            suspects.append([atom for atom, node in literals.items() if pair and pair.get(node)])
        argument["determined"] = pair is None
        tied = tied_atoms(context, pair is None)
        argument["coverage"] = cover(context, wanted_models(context, claim), tied, MAX_PATTERNS, suspects)
    return argument
