from collections.abc import Iterator
from itertools import islice
from typing import Any

from nesyformal.claims.smooth.converges import keeps_moving
from nesyformal.claims.smooth.decoding import network_of
from nesyformal.context import Context
from nesyformal.errors import Undecided
from nesyformal.search.finite.hunt import up_to
from nesyformal.search.smooth.band import is_invariant, not_invariant, search_signs
from nesyformal.theory import Claim

_MAX_ATTEMPTS = 32


def search(context: Context, claim: Claim) -> dict[str, Any]:
    if is_invariant(context):
        return search_signs(context, claim)
    from nesyformal.claims.smooth.regions import is_contracting
    from nesyformal.search.smooth.regions import centres, plan
    from nesyformal.search.smooth.runs import Runs

    network, runs = network_of(context.theory), Runs.of(context)

    def cycles(starts: Any) -> Iterator[dict[str, Any]]:
        moving = (orbit for orbit in runs.orbits(starts) if network.steps % orbit.period)
        for orbit in islice(moving, _MAX_ATTEMPTS + claim.counterexamples):
            if (found := runs.trap(orbit)) and keeps_moving(context, found[1]):
                yield found[0]

    if traps := up_to(claim.counterexamples, cycles(runs.starts())):
        return {"traps": traps}
    if network.band is not None:
        raise not_invariant(context)
    argument, _, doubtful = plan(context, network.steps, lambda region: is_contracting(context, region))
    if not doubtful:
        return argument
    if traps := up_to(claim.counterexamples, cycles(centres(runs.arrays, doubtful, runs.batch))):
        return {"traps": traps}
    raise Undecided(
        "no cycle was found, but N does not contract wherever runs may end (there may be an unstable fixed "
        "point, or a step unit at its threshold); to ask about the signs alone, declare a `band`"
    )
