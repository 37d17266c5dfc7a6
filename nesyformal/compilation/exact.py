"""Exact evaluation of a flat circuit, in big integers and fractions."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import prod

from nesyformal.compilation.flat import FlatCircuit, leaf
from nesyformal.errors import InputError
from nesyformal.exact import Number, exact

# A variable's probability, or its weights when true and when false. A float means its exact binary value.
Weight = Number | tuple[Number, Number]


def model_count(circuit: FlatCircuit, root: int = 0) -> int:
    """The number of assignments to all the variables that satisfy the root with this index."""
    # A node holds (m, k) when m / 2^k of all assignments satisfy it.
    shares = [(0, 0), (1, 0), *[(1, 1)] * (2 * circuit.variables)]
    for gate in circuit.gates():
        terms = [(shares[a][0] * shares[b][0], shares[a][1] + shares[b][1]) for a, b in gate]
        finest = max(bits for _, bits in terms)
        shares.append((sum(models << (finest - bits) for models, bits in terms), finest))
    models, bits = shares[circuit.roots[root]]
    return models << (circuit.variables - bits)


def weighted_counts(circuit: FlatCircuit, weights: Sequence[Weight]) -> list[Fraction]:
    """For each root, the sum over its models of the product of their literals' weights."""
    leaves, scale = _scaled_leaves(circuit, weights, sum)
    values = circuit.evaluate(leaves)
    return [values[root] * scale for root in circuit.roots]


def marginals(circuit: FlatCircuit, weights: Sequence[Weight], root: int = 0) -> list[Fraction]:
    """For each variable, its probability of being true given that the root holds."""
    leaves, scale = _scaled_leaves(circuit, weights, sum)
    values = circuit.evaluate(leaves)
    total = values[circuit.roots[root]]
    _require_a_model(total * scale)
    slopes = [Fraction(0)] * circuit.nodes
    slopes[circuit.roots[root]] = 1 / Fraction(total)
    for node, gate in reversed(list(enumerate(circuit.gates(), circuit.first_gate))):
        for a, b in gate:
            slopes[a] += slopes[node] * values[b]
            slopes[b] += slopes[node] * values[a]
    return [
        values[true] * (1 + values[true + 1] * (slopes[true] - slopes[true + 1]))
        for true in map(leaf, range(circuit.variables))
    ]


def most_probable(
    circuit: FlatCircuit, weights: Sequence[Weight], root: int = 0
) -> tuple[list[bool], Fraction]:
    """A model of the greatest weight, and that weight."""
    leaves, scale = _scaled_leaves(circuit, weights, max)
    values = [Fraction(0), Fraction(1), *leaves]
    for gate in circuit.gates():
        values.append(max(values[a] * values[b] for a, b in gate))
    best = values[circuit.roots[root]] * scale
    _require_a_model(best)
    model = [values[leaf(variable)] == 1 for variable in range(circuit.variables)]
    gates = list(circuit.gates())
    pending = [circuit.roots[root]]
    while pending:
        node = pending.pop()
        if node >= circuit.first_gate:
            pending += max(gates[node - circuit.first_gate], key=lambda ab: values[ab[0]] * values[ab[1]])
        elif node >= leaf(0):
            model[node // 2 - 1] = node % 2 == 0
    return model, best


_Combine = Callable[[Iterable[Fraction]], Fraction | int]


def _scaled_leaves(
    circuit: FlatCircuit, weights: Sequence[Weight], combine: _Combine
) -> tuple[list[Fraction], Fraction]:
    """Leaf values under which an absent variable counts as 1, and the factor that this takes out."""
    if len(weights) != circuit.variables:
        raise InputError(f"{len(weights)} weights for {circuit.variables} variables", "give one for each")
    leaves, totals = [], []
    for weight in weights:
        pair = (
            [*map(exact, weight)] if isinstance(weight, tuple | list) else [exact(weight), 1 - exact(weight)]
        )
        if min(pair) < 0:
            raise InputError(f"{weight} is not a weight", "give a probability, or two weights of at least 0")
        totals.append(combine(pair))
        leaves += [side / (totals[-1] or 1) for side in pair]
    return leaves, Fraction(prod(totals))


def _require_a_model(weight: Fraction) -> None:
    if not weight:
        raise InputError("no model has a positive weight", "check the formula and the weights that are 0")
