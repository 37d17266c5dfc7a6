"""The signs of a banded network, as a finite network.

Each source ranges over its half of the band, so a neuron's least and greatest input are the same linear
function of the signs, plus two constants. The band is invariant exactly when that function never falls in
the window between "surely true" and "surely false". The signs then follow a threshold network.
"""

from fractions import Fraction
from functools import cache
from math import ceil, floor, gcd, lcm
from typing import NamedTuple

from nesyformal.networks.base import Value
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.smooth import SQUASHING, SmoothNetwork
from nesyformal.networks.smooth_exact import input_needed


class Window(NamedTuple):
    """With signs as 0 and 1, the unit is true when weights · signs ≥ `true_from`, and false below `false_below`."""

    weights: tuple[int, ...]
    false_below: int
    true_from: int


def halves(network: SmoothNetwork, position: int) -> tuple[tuple[Value, Value], tuple[Value, Value]]:
    """The values at which a neuron is false, and those at which it is true."""
    low, high = network.ranges[position]
    inner = high if network.activations[position] == "step" or network.band is None else network.band
    return (low, low + high - inner), (inner, high)


def windows(network: SmoothNetwork) -> list[Window | None]:
    """None for a held neuron. Encoders make few different units, and each is worked out once."""
    first_alike: dict[object, int] = {}
    kinds = [
        first_alike.setdefault(kind, p) for p, kind in enumerate(zip(network.activations, network.ranges))
    ]
    exact = {kind: halves(network, kind) for kind in first_alike.values()}
    grid = lcm(*[end.denominator for both in exact.values() for half in both for end in half])
    # The least false value, how far a half reaches, and how far the true half is above the false one.
    geometry = {
        kind: (int(false[0] * grid), int((false[1] - false[0]) * grid), int((true[0] - false[0]) * grid))
        for kind, (false, true) in exact.items()
    }

    @cache
    def inputs_needed(kind: int, scale: int) -> tuple[int, int]:
        """The greatest scaled input that gives false, and the least that gives true."""
        activation, (false, true) = network.activations[kind], exact[kind]
        if activation == "step":
            return -1, 0
        if activation in SQUASHING:
            least = ceil(input_needed(activation, true[0]) / network.slope * scale * grid)
            return -least, least
        return floor(Fraction(false[1]) * scale * grid), ceil(Fraction(true[0]) * scale * grid)

    @cache
    def window(
        kind: int, sources: tuple[int, ...], weights: tuple[int, ...], bias: int, scale: int
    ) -> Window:
        least = most = bias * grid
        steps = []
        for source, weight in zip(sources, weights):
            low, width, rise = geometry[source]
            least += weight * (low if weight > 0 else low + width)
            most += weight * (low + width if weight > 0 else low)
            steps.append(weight * rise)
        false_up_to, true_from = inputs_needed(kind, scale)
        common = gcd(*steps) or 1
        return Window(
            tuple([step // common for step in steps]),
            (false_up_to - most) // common + 1,
            -((least - true_from) // common),
        )

    return [
        unit
        and window(kind, tuple([kinds[source] for source in unit.sources]), tuple(unit.weights), *unit[2:])
        for kind, unit in zip(kinds, network.units)
    ]


def sign_network(network: SmoothNetwork, units: list[Window | None]) -> Network:
    """Exact if the band is invariant, and otherwise a guess."""
    neurons = {}
    for (name, neuron), real, unit in zip(network.neurons.items(), network.units, units):
        if real is None or unit is None:
            neurons[name] = Neuron(hidden=neuron.hidden, held=True)
        else:
            bias = -((unit.false_below + unit.true_from) // 2)
            sources = map(network.names.__getitem__, real.sources)
            neurons[name] = Neuron(bias, dict(zip(sources, unit.weights)), hidden=neuron.hidden)
    return Network(neurons, network.steps)
