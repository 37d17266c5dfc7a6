from typing import Any

from nesyformal.claims.finite.system import bits_text
from nesyformal.claims.stochastic.moves import Moves
from nesyformal.claims.stochastic.recurrent import recurrent
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.search.finite.hunt import up_to
from nesyformal.search.stochastic.recurrent import descriptions
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    moves = Moves.of(context)
    for description in descriptions(context):
        goal = context.circuit.all_of((recurrent(context, description), -moves.fixed))
        if found := up_to(claim.counterexamples, solver_for(context.circuit).distinct(goal, moves.bits)):
            break
    states = [bits_text([state.get(bit, 0) for bit in moves.bits]) for state in found]
    return {"recurrent": description, "states": states}
