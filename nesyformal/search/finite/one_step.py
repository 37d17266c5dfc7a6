from typing import Any

from nesyformal.claims.finite.one_step import mismatch
from nesyformal.claims.finite.system import system_of
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.search.finite.hunt import shapes_of, up_to
from nesyformal.search.finite.probes import probe
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    shapes = shapes_of(context)
    if states := up_to(claim.counterexamples, probe(context.theory, shapes)):
        return {"states": states}
    system = system_of(context, shapes)
    failing = solver_for(context.circuit).distinct(mismatch(context, shapes), system.bits)
    if found := up_to(claim.counterexamples, failing):
        return {"states": [system.levels([start.get(bit, 0) for bit in system.bits]) for start in found]}
    return {"shapes": shapes}
