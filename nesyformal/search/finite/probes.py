"""Refutes `one-step` for wide, noisy units before they are turned into adders.

A unit that is nearly a counting gate fails, if at all, when its heavy inputs are on the edge and all its
light inputs lean the same way. Random states never do that.
"""

from collections.abc import Iterator
from itertools import islice

from nesyformal.claims.finite.one_step import failure_at
from nesyformal.clock import check_time
from nesyformal.networks.base import BINARY
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import WeightedSum
from nesyformal.theory import Theory

_WIDE = 24
_EDGE_VISITS = 30_000_000


def probe(theory: Theory, shapes: str) -> Iterator[list[int]]:
    network = theory.network
    if "-" not in shapes or not isinstance(network, Network) or any(own != BINARY for own in network.values):
        return
    sums = [unit for unit in network.units if isinstance(unit, WeightedSum)]
    wide = [
        unit
        for unit, shape in zip(network.units, shapes.split())
        if shape == "-" and isinstance(unit, WeightedSum) and len(unit.weights) > _WIDE
    ]
    budget = _EDGE_VISITS // (network.steps * sum(len(unit.weights) + 20 for unit in sums) + 1) + 4
    tried = set()
    for state in islice((state for unit in wide for state in _edge_states(unit, len(network.names))), budget):
        check_time("probing wide neurons")
        if state not in tried and failure_at(theory, state):
            yield list(state)
        tried.add(state)


def _edge_states(unit: WeightedSum, size: int) -> Iterator[tuple[int, ...]]:
    """States where the light inputs decide the unit, or where it is no AND of the heavy ones."""
    pulls = sorted(
        ((w, source) for w, source in zip(unit.weights, unit.sources) if w), key=lambda pull: -abs(pull[0])
    )
    heavy = [pull for pull in pulls if 4 * abs(pull[0]) > abs(pulls[0][0])]
    light = pulls[len(heavy) :]
    for ordered in (heavy, heavy[::-1]):
        for count in sorted({0, 1, max(len(heavy) - 1, 0), len(heavy)}):
            states = []
            for lean in (False, True):
                state = [0] * size
                for rank, (weight, source) in enumerate(ordered + light):
                    state[source] = int((weight > 0) == (rank < count if rank < len(heavy) else lean))
                states.append(tuple(state))
            fires = [unit.scaled(state) >= 0 for state in states]
            if fires[0] != fires[1] or fires[0] != (count == len(heavy)):
                yield from states
