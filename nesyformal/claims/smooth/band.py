"""The band is invariant, and the signs of each state settle those of the next."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from nesyformal.circuit import FALSE, at_least
from nesyformal.claims.smooth.decoding import enclosures_of, network_of, state_space
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import InputError, Undecided, confirm
from nesyformal.networks.base import Value
from nesyformal.networks.smooth import SQUASHING
from nesyformal.networks.smooth_signs import Window, halves, windows
from nesyformal.results import Counterexample, Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    if network_of(theory).band is None:
        raise InputError(
            f"{claim.kind} speaks of a band, and the network has none", "add `band` to [network]"
        )


def windows_of(context: Context) -> list[Window | None]:
    return context.once("windows", lambda: windows(network_of(context.theory)))


def source_inputs(context: Context, count: int) -> list[int]:
    return [context.circuit.input(f"source {number}") for number in range(count)]


def leaks(context: Context) -> dict[int, int]:
    """For one neuron of each kind, the literal for: the signs of its sources leave it in doubt."""

    def build() -> dict[int, int]:
        circuit, found = context.circuit, {}
        kinds = {unit: position for position, unit in reversed(list(enumerate(windows_of(context)))) if unit}
        for unit, position in kinds.items():
            check_time("bounding the inputs of neurons")
            if unit.false_below < unit.true_from:
                terms = list(zip(unit.weights, source_inputs(context, len(unit.weights))))
                gates = at_least(circuit, terms, unit.false_below), -at_least(circuit, terms, unit.true_from)
                found[position] = circuit.all_of(gates)
        return {position: found[position] for position in sorted(found) if found[position] != FALSE}

    return context.once("leaks", build)


def require_invariant(context: Context) -> None:
    confirm(network_of(context.theory).band is not None, "the network has no band")
    context.impossible(context.circuit.any_of(leaks(context).values()))


def extreme_states(context: Context, position: int, signs: Sequence[int]) -> list[list[Value]]:
    """The two states that give a neuron its least and greatest input, while its sources have these signs."""
    network = network_of(context.theory)
    unit = network.units[position]
    confirm(position >= 0 and unit is not None and set(signs) <= {0, 1}, "the leak names no unit")
    assert unit is not None
    states = [[low for low, _ in network.ranges] for _ in range(2)]
    for source, weight, sign in zip(unit.sources, unit.weights, signs, strict=True):
        half = halves(network, source)[sign]
        states[0][source], states[1][source] = half if weight > 0 else half[::-1]
    return states


def leak_at(context: Context, position: int, signs: Sequence[int]) -> Counterexample:
    """A state whose successor is outside the band or, for a step unit, two with like signs that it tells apart."""
    network, exact = network_of(context.theory), enclosures_of(context)
    name, unit, activation = network.names[position], network.units[position], network.activations[position]
    lowest, highest = extreme_states(context, position, signs)
    assert unit is not None
    least, most = (Fraction(unit.scaled(state), unit.scale) for state in (lowest, highest))
    if activation == "step":
        confirm(least < 0 <= most, "the step unit is in no doubt")
        why = f"the step unit {name} tells apart two states with the same signs"
        return Counterexample([exact.named(exact.point(state)) for state in (lowest, highest)], broken=[why])
    (_, false), (true, _) = halves(network, position)
    middle = 0 if activation in SQUASHING else Fraction(false + true, 2)
    share = 0 if middle <= least else 1 if middle >= most else (middle - least) / (most - least)
    start = exact.point([low + share * (high - low) for low, high in zip(lowest, highest)])
    following = exact.update(start)
    if not false * exact.grid < following[position][0] <= following[position][1] < true * exact.grid:
        raise Undecided(f"{name} reaches the very edge of the band, too close to call; leave a margin")
    states = [exact.named(start), exact.named(following)]
    return Counterexample(
        states, broken=[f"{name} can become {Decimal(states[1][name]):.9g}, which is outside the band"]
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    assumptions = state_space(network_of(context.theory))
    if "signs" in argument:
        leak = leak_at(context, argument["neuron"], argument["signs"])
        return Result("refuted", leak.broken[0], leak, assumptions=assumptions)
    require_invariant(context)
    return Result(
        "proved", "no state leaves the band, and its signs settle the next signs", assumptions=assumptions
    )
