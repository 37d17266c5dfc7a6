"""Tries M_N = M_L first. Then takes each model that the limit states so far do not force, and looks for more."""

from typing import Any

from nesyformal.claims.definitions.weak_encoding import (
    NEURAL_MODEL,
    SEMANTIC_ENCODING,
    Closure,
    is_compatible,
    is_definite,
)
from nesyformal.context import Context
from nesyformal.search.finite import encodes
from nesyformal.search.finite.hunt import Found, Hunter
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return {**Hunter.of(context).base, **_argument(context)}


def _argument(context: Context) -> dict[str, Any]:
    equal = encodes.search(context, SEMANTIC_ENCODING)
    if "missed" not in equal or not is_definite(context.theory.knowledge):
        return {"equal": equal}
    argument: dict[str, Any] = {"model": encodes.search(context, NEURAL_MODEL), "cycles": []}
    closure, hunter = Closure(context, argument["model"]), Hunter.of(context)
    cubes = closure.cubes([])
    members = closure.comparison.members[0]
    while (found := hunter.solver.find(closure.comparison.is_model, closure.outside(cubes))) is not None:
        model = {atom: node in found for atom, node in closure.atoms.items()}
        for atom in closure.program.definitions:
            demands = closure.demands(model, atom)
            if any(is_compatible(cube, demands) for cube in cubes):
                continue
            goal = closure.meets(demands)
            outcome = None if closure.whole is not None else hunter.hunt(goal)
            if not isinstance(outcome, Found):
                true = [other for other in model if model[other]]
                return {
                    "model": argument["model"],
                    "separated": {"true": true, "atom": atom, "cover": outcome},
                }
            # The further a member is below or above, the more models it serves.
            literals = [members[other] if model[atom] else -members[other] for other in closure.compared]
            argument["cycles"].append(hunter.shrunk(goal, outcome, literals).stored())
            cubes += closure.cubes(argument["cycles"][-1:])
    return argument
