from typing import Any

from nesyformal.claims.penalty.entails import countermodel
from nesyformal.claims.penalty.optimum import penalty_of, proposed
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.engines.boolean import solver_for
from nesyformal.search.finite.hunt import up_to
from nesyformal.search.penalty.maxsat import find_optimum
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    knowledge = penalty_of(context)
    optimum = find_optimum(knowledge)
    atoms = atom_inputs(context.circuit, knowledge.atoms)
    goal = countermodel(context, claim, proposed(knowledge, optimum))
    found = up_to(claim.counterexamples, solver_for(context.circuit).distinct(goal, list(atoms.values())))
    models = [[atom for atom, node in atoms.items() if node in model] for model in found]
    return {"optimum": optimum, "countermodels": models}
