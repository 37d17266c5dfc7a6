"""From every state, N reaches a fixed point: no cycle's period fails to divide t_c."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.finite.energy import converges_by_energy
from nesyformal.claims.finite.limit_set import limit_set_of
from nesyformal.claims.finite.replay import replay
from nesyformal.claims.finite.system import system_of
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.networks.base import FiniteDynamics
from nesyformal.results import Result, refuted
from nesyformal.theory import Claim


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "energy" in argument:
        network = context.theory.network
        assert isinstance(network, FiniteDynamics)
        confirm(converges_by_energy(network), "the weights have no energy that falls")
        return Result("proved", "the weights are symmetric, and an energy falls until N fixes the state")
    system = system_of(context, argument["shapes"])
    if "cycles" in argument:
        cycles = [replay(system, stored) for stored in argument["cycles"]]
        confirm(all(system.network.steps % cycle.period for cycle in cycles), "N fixes the states of a cycle")
        reason = f"a cycle of {cycles[0].period:,} states never reaches a fixed point"
        return refuted(reason, [cycle.counterexample(None, ()) for cycle in cycles])
    limits = limit_set_of(context, argument)
    limits.exclude(context, limits.unstable, argument["cover"])
    return Result("proved", f"each of the {system.size()} states reaches a fixed point")
