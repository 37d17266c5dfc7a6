"""With a band, the signs reach a fixed point. Without one, every run tends to a fixed point of N."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.smooth import signs
from nesyformal.claims.smooth.decoding import enclosures_of, network_of, state_space
from nesyformal.claims.smooth.traps import Trap, replay
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.networks.smooth_exact import are_apart
from nesyformal.results import Result
from nesyformal.theory import Claim


def keeps_moving(context: Context, trap: Trap) -> bool:
    network, grid = network_of(context.theory), enclosures_of(context).grid
    first, later = trap.boxes[0], trap.boxes[network.steps % len(trap.boxes)]
    if network.band is None:
        return are_apart(first, later)
    return any(
        2 * min(one[1], other[1]) < sum(ends) * grid < 2 * max(one[0], other[0])
        for one, other, ends in zip(first, later, network.ranges)
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "signs" in argument:
        return signs.judge(context, claim, argument["signs"])
    network = network_of(context.theory)
    assumptions = state_space(network)
    if "traps" in argument:
        traps = [replay(context, stored) for stored in argument["traps"]]
        in_phase = all(stored["updates"] % network.steps == 0 for stored in argument["traps"])
        confirm(
            in_phase and traps and all(keeps_moving(context, trap) for trap in traps),
            "a trap may hold a fixed point",
        )
        first, *others = [trap.counterexample(None, ()) for trap in traps]
        reason = f"a run is trapped near a cycle of {first.period:,} states, and never settles"
        return Result("refuted", reason, first, others, assumptions=assumptions)
    from nesyformal.claims.smooth.regions import follow, is_contracting

    regions = follow(context, argument, network.steps)
    confirm(
        network.band is None and all(is_contracting(context, each) for each in regions), "N does not contract"
    )
    where = "a region" if len(regions) == 1 else f"one of {len(regions):,} regions"
    reason = f"every run enters {where} where N contracts, and so tends to a fixed point"
    return Result("proved", reason, assumptions=[*assumptions, "a run converges if it does so in the limit"])
