"""Finds an input for each pattern that a target allows, or a pattern that has none."""

from collections.abc import Sequence
from typing import Any

from nesyformal.claims.feedforward.coverage import pattern, showing
from nesyformal.claims.feedforward.subject import subject_of
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.engines.bounds import argue
from nesyformal.search.feedforward.rules import is_proved

MAX_PATTERNS = 4097


def cover(
    context: Context, target: int, tied: Sequence[str], limit: int, suspects: Sequence[list[str]] = ()
) -> dict[str, Any]:
    """`suspects`, each the true atoms of an interpretation in the target, are tried first."""
    subject, circuit = subject_of(context), context.circuit
    waiting = list(suspects)
    witnesses: list[list[Any]] = []
    uncovered, doubt = [target], None
    for _ in range(limit):
        if waiting:
            true = waiting.pop()
        elif (found := solver_for(circuit).find(circuit.all_of(uncovered))) is None:
            return {"open": doubt} if doubt else {"witnesses": witnesses}
        else:
            true = [atom for atom, literal in subject.literals.items() if found.get(literal)]
        problem = showing(subject, tied, set(true))
        argument = argue(problem)
        if argument["violations"]:
            witnesses.append([[atom for atom in tied if atom in true], *argument["violations"][0]])
        elif is_proved(problem, argument):
            return {"missed": true, "absence": argument}
        elif (doubt := argument["open"]).startswith("time"):
            break
        uncovered.append(-pattern(subject, tied, set(true)))
    return {"open": doubt or f"over {limit:,} patterns of atoms would each need an input of their own"}
