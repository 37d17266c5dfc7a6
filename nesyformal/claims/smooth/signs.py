"""Carries verdicts on the finite network of signs over to a network whose band is invariant.

The band is compact, and each pattern of signs is an open and closed part of it. So a limit point has
periodic signs, and a run that keeps coming back to a pattern has a limit point with it: the signs of X_inf
are exactly the limit states of the finite network. The values themselves need not converge.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nesyformal.catalogue import judge_of
from nesyformal.claims.smooth.band import require_invariant, windows_of
from nesyformal.claims.smooth.decoding import enclosures_of, network_of, state_space
from nesyformal.context import Context
from nesyformal.encodings.neurons import Encoding
from nesyformal.errors import confirm
from nesyformal.networks.smooth_exact import Box
from nesyformal.networks.smooth_signs import sign_network
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory

_SETTLING_WORK = 300_000  # weights read
_MAX_SETTLING = 300  # updates


def sign_context(context: Context) -> Context:
    def derive() -> Theory:
        theory = context.theory
        encoding = replace(theory.encoding, threshold=None) if isinstance(theory.encoding, Encoding) else None
        return Theory(
            sign_network(network_of(theory), windows_of(context)), theory.stated_knowledge, (), encoding
        )

    return context.about("signs", derive)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    require_invariant(context)
    signs = sign_context(context)
    result = on_real_states(context, judge_of(signs.theory, claim).judge(signs, claim, argument))
    return replace(result, assumptions=state_space(network_of(context.theory)))


def on_real_states(context: Context, result: Result) -> Result:
    if result.verdict == "proved":
        return replace(result, reason=f"in signs, {result.reason}")
    if result.counterexample is None:
        return result
    first, *others = [
        replace(found, states=_real_run(context, found.states, found.period)) if found.states else found
        for found in (result.counterexample, *result.more_counterexamples)
    ]
    return replace(result, counterexample=first, more_counterexamples=others)


def _real_run(
    context: Context, states: Sequence[Mapping[str, Any]], period: int | None
) -> list[dict[str, float]]:
    """A run of the real network with these signs. On a cycle, it first gets a while to settle."""
    network, exact = network_of(context.theory), enclosures_of(context)
    box = exact.point([ends[states[0][name]] for name, ends in zip(network.names, network.ranges)])
    for _ in range(min(_MAX_SETTLING, _SETTLING_WORK // exact.cost) // period if period else 0):
        earlier, box = box, exact.run(box, period or 0)
        if exact.named(earlier) == exact.named(box):
            break
    middles = {ends: sum(ends) * exact.grid for ends in set(network.ranges)}
    run: list[Box] = []
    for signs in states:
        run.append(box := exact.update(box) if run else box)
        for name, ends, (low, high) in zip(network.names, network.ranges, box):
            agrees = 2 * low > middles[ends] if signs[name] else 2 * high < middles[ends]
            confirm(agrees, "a counterexample does not replay on the real-valued network")
    return list(map(exact.named, run))
