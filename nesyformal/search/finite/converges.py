from typing import Any

from nesyformal.claims.finite.energy import converges_by_energy
from nesyformal.context import Context
from nesyformal.networks.base import FiniteDynamics
from nesyformal.search.finite.hunt import FEW_NEURONS, Found, Hunter, up_to
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    network = context.theory.network
    assert isinstance(network, FiniteDynamics)
    if len(network.names) - len(network.held) > FEW_NEURONS and converges_by_energy(network):
        return {"energy": True}
    hunter = Hunter.of(context)
    goal = hunter.limits.unstable
    outcome = hunter.hunt(goal)
    if not isinstance(outcome, Found):
        return {**hunter.base, "cover": outcome}
    cycles = up_to(
        claim.counterexamples, hunter.distinct(goal, outcome, hunter.system.bits, whole_cycles=True)
    )
    return {"shapes": hunter.base["shapes"], "cycles": [found.stored() for found in cycles]}
