from collections.abc import Callable
from typing import Any

from nesyformal.claims.finite import theorem_4_1
from nesyformal.claims.finite.via_operator import operator_context
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.errors import Undecided
from nesyformal.search.finite import converges, one_step
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    def interpretation(goal: int) -> dict[str, Any]:
        atoms = theorem_4_1.vocabulary_inputs(context)
        for found in solver_for(context.circuit).distinct(goal, list(atoms.values())):
            return {"true": [atom for atom, node in atoms.items() if node in found]}
        return {}

    parts: dict[str, Callable[[], dict[str, Any]]] = {
        "one-step": lambda: one_step.search(context, claim),
        "range": lambda: interpretation(theorem_4_1.model_out_of_range(context)),
        "premise": lambda: interpretation(theorem_4_1.fixed_point_not_model(context)),
        "T_P converges": lambda: converges.search(operator_context(context), claim),
        "N converges": lambda: converges.search(context, claim),
    }
    argument = {}
    for name, search_part in parts.items():
        # One hard part must leave time for the others, any of which may refute the whole.
        try:
            with allow(seconds_left() * 0.75):
                argument[name] = search_part()
        except Undecided as error:
            argument[name] = {"undecided": str(error)}
    return argument
