"""How far each node's computed value may be from its real value, in the reading asked for.

The bounds themselves are computed in float64, and `Rounding.slack` covers that. In the float32 reading each
node also gets the error of a float32 run, in any order of summation, and with neighbouring linear layers
folded into one as runtimes do. A sum of small multiples of a power of two (the *grain*) has no such error.
"""

from dataclasses import dataclass

import numpy as np

from nesyformal.tensor.graph import UNIT, Array, Graph, Linear, Matrix, Product, Unary, entries

SMALLEST = 2.0**-100  # sizes that are not zero count as at least this, which covers underflow
LARGEST = 2.0**127  # beyond this a float32 run may overflow, and nothing is claimed
_FINEST_GRAIN = 2.0**-40


@dataclass(frozen=True)
class Layer:
    """A linear node, prepared for bounds."""

    positive: tuple[Matrix, ...]  # each matrix transposed, and split by sign
    negative: tuple[Matrix, ...]
    relative: float  # the float32 error, relative to the sum of the sizes of the terms
    exact_up_to: Array  # while that sum is no larger, a float32 run makes no error
    only_moves: bool  # each element is a copy, or a negated copy, of one other


class Rounding:
    """`grains[node]` is a power of two that divides each element, or 0; None where none is known."""

    def __init__(self, graph: Graph, float32: bool, input_grain: Array | None = None):
        self.graph = graph
        self.float32 = float32
        # No float64 sum in the bounds has more terms than this, and each term is rounded a few times.
        terms = max(node.size * max(1, len(node.sources)) for node in graph.nodes) + 4 * len(graph.nodes)
        terms += max(sum(graph.nodes[source].size for source in node.sources) for node in graph.nodes)
        self.slack = (terms + 64) * 2.0**-52
        self.grains: list[Array | None] = [_useful(input_grain)]
        for node in graph.nodes[1:]:
            self.grains.append(_useful(self._grain(node)))
        self.layers = self._layers()

    def _grain(self, node: object) -> Array | None:
        if isinstance(node, Linear):
            if node.approximate or node.divisor is not None:
                return None
            grain = grain_of(node.bias)
            for source, weights in zip(node.sources, node.matrices):
                if (known := self.grains[source]) is None:
                    return None
                rows, columns, values = entries(weights)
                np.minimum.at(grain, rows, grain_of(values) * known[columns])
            return grain
        if isinstance(node, Product):
            left, right = (self.grains[source] for source in node.sources)
            exact = not self.float32 or node.relative <= UNIT
            return left * right if exact and left is not None and right is not None else None
        assert isinstance(node, Unary)
        known = self.grains[node.sources[0]]
        if node.function == "step":
            return np.ones(node.size)
        if known is None or node.function != "relu" or (self.float32 and node.absolute):
            return None
        return np.asarray(known * np.minimum(1, grain_of(np.asarray(node.leak))))

    def _layers(self) -> dict[int, Layer]:
        linear = {index: node for index, node in enumerate(self.graph.nodes) if isinstance(node, Linear)}
        earlier: dict[int, int] = {}  # roundings in the chain of linear nodes that ends here
        for index, node in linear.items():
            earlier[index] = node.roundings + max((earlier.get(s, 0) for s in node.sources), default=0)
        later = dict.fromkeys(linear, 0)
        room = dict.fromkeys(linear, np.inf)  # the size up to which the layers that follow stay exact
        layers = {}
        for index, node in reversed(linear.items()):
            grain = self.grains[index]
            limit = np.full(node.size, room[index])
            if node.roundings:
                limit = np.minimum(limit, 0 if grain is None else grain / UNIT)
            sizes = [abs(weights) for weights in node.matrices]
            gain = sum((np.asarray(size.sum(axis=1)) for size in sizes), np.zeros(node.size))
            for source in node.sources:
                if source in linear:
                    later[source] = max(later[source], later[index] + node.roundings)
                    left = (limit - np.abs(node.bias)) / np.maximum(gain, 1)
                    room[source] = min(room[source], float(left.min()))
            error = (earlier[index] + later[index]) * UNIT if self.float32 and node.roundings else 0.0
            counts = sum(np.asarray((size != 0).sum(axis=1)) for size in sizes)
            plain = not (node.approximate or node.divisor is not None or node.bias.any() or error)
            layers[index] = Layer(
                tuple(((weights + size) / 2).T for weights, size in zip(node.matrices, sizes)),
                tuple(((weights - size) / 2).T for weights, size in zip(node.matrices, sizes)),
                error / (1 - error) if error < 0.5 else np.inf,
                limit,
                plain and bool(np.all((counts == 1) & (gain == 1))),
            )
        return layers


def grain_of(values: Array) -> Array:
    """The greatest power of two that divides each value (at most 2^20, which is what zero gets)."""
    fraction, exponent = np.frexp(np.asarray(values, dtype=np.float64))
    whole = np.abs(fraction * 2.0**53).astype(np.int64)
    grain = np.ldexp((whole & -whole).astype(np.float64), exponent - 53)
    return np.where(whole == 0, 2.0**20, np.minimum(grain, 2.0**20))


def _useful(grain: Array | None) -> Array | None:
    if grain is None or not (grain >= _FINEST_GRAIN).any():
        return None
    return np.where(grain >= _FINEST_GRAIN, np.minimum(grain, 2.0**20), 0.0)


def snap(lower: Array, upper: Array, grain: Array | None) -> tuple[Array, Array]:
    """Shrink bounds to multiples of the grain. This is what decides ties in threshold networks."""
    if grain is None:
        return lower, upper
    known = grain > 0
    step = np.where(known, grain, 1.0)
    return (
        np.where(known, np.ceil(lower / step) * step, lower),
        np.where(known, np.floor(upper / step) * step, upper),
    )
