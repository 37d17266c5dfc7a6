"""Step units with symmetric weights W have only short cycles (Goles and Olivos), however many they are.

Raise the biases b so slightly that no update changes and no sum is 0. For successive states x and y,
−yᵀWx − bᵀ(x + y) then falls until the state two updates on is x again. If W is also positive semidefinite,
−xᵀWx/2 − bᵀx falls with every update that changes x.
"""

from collections.abc import Collection
from fractions import Fraction
from functools import cache
from math import lcm

from nesyformal.clock import check_time
from nesyformal.networks.base import FiniteDynamics
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import WeightedSum

_MAX_ELIMINATED = 200  # neurons; exact elimination is cubic, on ever longer integers


def energy_period(network: FiniteDynamics, neurons: Collection[int]) -> int | None:
    """1 or 2, if that many updates bring these neurons back on every cycle where the others are constant."""
    if not isinstance(network, Network):
        return None
    members = set(neurons)
    if any(network.linear[each] or not isinstance(network.units[each], WeightedSum) for each in members):
        return None

    @cache
    def row(neuron: int) -> dict[int, Fraction]:
        unit = network.units[neuron]
        assert isinstance(unit, WeightedSum)
        pairs = zip(unit.sources, unit.weights)
        return {source: Fraction(weight, unit.scale) for source, weight in pairs if source in members}

    if any(row(other).get(each, 0) != weight for each in members for other, weight in row(each).items()):
        return None
    if all(2 * row(each).get(each, 0) >= sum(map(abs, row(each).values())) for each in members):
        return 1  # a dominant diagonal
    if len(members) > _MAX_ELIMINATED:
        return 2
    scale = lcm(*[weight.denominator for each in members for weight in row(each).values()])
    matrix = [[int(row(each).get(other, 0) * scale) for other in members] for each in members]
    return 1 if _semidefinite(matrix) else 2


def _semidefinite(matrix: list[list[int]]) -> bool:
    """By Bareiss's elimination, in which every division is exact."""
    previous = 1
    while matrix:
        check_time("eliminating the weight matrix")
        (pivot, *top), *rest = matrix
        if pivot < 0 or (pivot == 0 and any(top)):
            return False
        pivot = pivot or previous
        matrix = [[(pivot * x - first * y) // previous for x, y in zip(tail, top)] for first, *tail in rest]
        previous = pivot
    return True


def converges_by_energy(network: FiniteDynamics) -> bool:
    free = [number for number, name in enumerate(network.names) if name not in network.held]
    period = energy_period(network, free)
    return period is not None and network.steps % period == 0
