"""A graph network on many graphs at once, in float64, with a bound on the rounding that is known in advance.

An array of features has the axes graph, node, feature and labelling.
"""

from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from nesyformal.networks.graph_network import GraphNetwork, Layer
from nesyformal.networks.structured import Affine

_ROUNDING = Fraction(1, 2**52)  # twice that of one operation, which covers the terms of higher order
_LARGEST = 10**100


class _Accuracy(NamedTuple):
    """What holds of every feature of a layer. `magnitude` is at least 1, so underflow is within `error`."""

    magnitude: Fraction  # of the true values and the floats
    error: Fraction
    denominator: int  # of the true values

    def through(self, affine: Affine, inputs: int, size: int, averaged: bool) -> "_Accuracy":
        """Before the activation. Each column from `inputs` on reads a sum of `size` features at most."""
        gain = max(
            Fraction(sum(abs(weight) * (1 if column < inputs else size) for column, weight in row), unit)
            for row, _, unit in affine.whole
        )
        magnitude = 1 + gain * self.magnitude + max(*affine.bias, -min(affine.bias))
        error = gain * self.error + (3 * inputs + size + 8) * _ROUNDING * magnitude
        if magnitude + error > _LARGEST:
            raise OverflowError
        units = lcm(*[unit for _, _, unit in affine.whole]) * (lcm(*range(1, size + 1)) if averaged else 1)
        return _Accuracy(magnitude + error, error, self.denominator * units)

    def reaches_zero(self, values: Any) -> tuple[Any, Any]:
        """Where the true values are at least 0, and the graphs and labellings on which that is in doubt."""
        if 4 * self.error * self.denominator < 1:  # no true value lies strictly between -1/denominator and 0
            return values >= -1 / (2 * self.denominator), False
        return values >= 0, (abs(values) <= 2 * float(self.error)).any(axis=(1, 2))


def _dense(affine: Affine, columns: int) -> tuple[Any, Any]:
    matrix = np.zeros((len(affine.rows), columns))
    for row, weights in zip(matrix, affine.rows):
        for column, weight in weights:
            row[column] = weight
    return matrix, np.array(affine.bias, float)[:, None]


class FloatNetwork:
    """For graphs of one size. It raises `OverflowError` if the numbers can grow too large for floats."""

    def __init__(self, network: GraphNetwork, size: int):
        accuracy, width = _Accuracy(Fraction(1), Fraction(0), 1), len(network.labels)
        self.layers = []
        for layer in network.layers:
            accuracy = accuracy.through(layer.combine, width, size, "mean" in layer.aggregations)
            matrix, bias = _dense(layer.combine, 3 * width)
            self.layers.append((layer, [each.copy() for each in np.hsplit(matrix, 3)], bias, accuracy))
            if layer.combine.activation == "step":
                accuracy = _Accuracy(Fraction(1), Fraction(0), 1)
            elif layer.combine.activation == "clip":
                accuracy = accuracy._replace(magnitude=Fraction(1))
            width = layer.outputs
        self.accuracy = accuracy.through(network.output.score, width, size, False)
        self.strict, self.score = network.output.strict, _dense(network.output.score, width)

    def classify(self, labels: Any, adjacency: Any) -> tuple[Any, Any]:
        """Whether it accepts, by graph, node and labelling; and by graph and labelling, where that is in doubt."""
        features, doubt = labels[None], False
        for layer, blocks, bias, accuracy in self.layers:
            features = _combined(layer, blocks, bias, features, adjacency)
            if layer.combine.activation == "step":
                reached, unsure = accuracy.reaches_zero(features)
                features, doubt = reached.astype(float), doubt | unsure
            elif layer.combine.activation != "identity":
                np.clip(features, 0, 1 if layer.combine.activation == "clip" else np.inf, out=features)
        scores = self.score[0] @ features + self.score[1]
        reached, unsure = self.accuracy.reaches_zero(-scores if self.strict else scores)
        return reached[:, :, 0] != self.strict, doubt | unsure


def _combined(layer: Layer, blocks: list[Any], bias: Any, features: Any, adjacency: Any) -> Any:
    own, neighbours, readout = blocks
    local, pooling = layer.aggregations
    graphs, size, width, labellings = features.shape
    degrees = adjacency.sum(axis=2)[:, :, None, None]
    if local == "max":
        near = np.where(adjacency[..., None, None] > 0, features[:, None], -np.inf).max(axis=2)
        near = np.where(degrees > 0, near, 0)
    else:
        near = adjacency @ features.reshape(graphs, size, width * labellings)
        near = near.reshape(len(adjacency), size, width, labellings)
        near = near / np.maximum(degrees, 1) if local == "mean" else near
    total = neighbours @ near
    total += own @ features
    total += readout @ getattr(features, pooling)(axis=1, keepdims=True) + bias
    return total
