"""When to use `circuit.cases`, and in which order it should split on the inputs."""

from collections import defaultdict
from collections.abc import Sequence

from nesyformal.circuit import Circuit
from nesyformal.circuit.cases import sums_below

FEW_INPUTS = 64  # beyond this, splitting ends soon or never
_GATES_PER_SUM = 10


def mostly_sums(circuit: Circuit, root: int, cone: Sequence[int]) -> bool:
    """Whether the gates of the cone are, above all, the insides of wide thresholds."""
    if circuit.sums.keys().isdisjoint(cone):
        return False
    return len(sums_below(circuit, root)[1]) * _GATES_PER_SUM < len(cone)


def splitting_order(circuit: Circuit, root: int) -> list[int]:
    """The inputs with most influence first: each gate shares out its own by weight."""
    inputs, gates = sums_below(circuit, root)
    influence = defaultdict(float, {abs(root): 1.0})
    for node in sorted(gates, reverse=True):
        terms = gates[node][0]
        total = sum(weight for weight, _ in terms)
        for weight, literal in terms:
            influence[abs(literal)] += influence[node] * (weight / total)
    return sorted(inputs, key=lambda node: -influence[node])
