"""Plain evaluation of a tensor graph: fast in float64, or exact in fractions."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from nesyformal.tensor.functions import apply
from nesyformal.tensor.graph import Array, Graph, Linear, Product, Unary, entries


class Irrational(Exception):
    """A value is not a fraction, or is not defined."""


def node_values(graph: Graph, inputs: Array) -> list[Array]:
    """The float64 value of every node, for (batch, inputs)."""
    values = [np.asarray(inputs, dtype=np.float64)]
    with np.errstate(all="ignore"):
        for node in graph.nodes[1:]:
            arguments = [values[source] for source in node.sources]
            if isinstance(node, Linear):
                value = np.broadcast_to(node.bias, (len(inputs), node.size))
                for argument, weights in zip(arguments, node.matrices):
                    value = value + argument @ weights.T
                values.append(value)
            elif isinstance(node, Unary):
                values.append(apply(node, arguments[0]))
            else:
                values.append(arguments[0] * arguments[1])
    return values


def select_outputs(graph: Graph, values: Sequence[Array]) -> Array:
    return np.stack([values[node][:, at] for node, at in graph.outputs], axis=1)


def evaluate(graph: Graph, inputs: Array) -> Array:
    """(batch, inputs) -> (batch, outputs) in float64: close to the real-number reading, but no proof."""
    return select_outputs(graph, node_values(graph, inputs))


def evaluate_exactly(graph: Graph, point: Sequence[Fraction]) -> list[Fraction]:
    """The outputs at one point, in the real-number reading. Raises `Irrational` if fractions cannot do."""
    values = [list(point)]
    for node in graph.nodes[1:]:
        arguments = [values[source] for source in node.sources]
        if isinstance(node, Linear):
            value = [Fraction(bias) for bias in node.bias.tolist()]
            for argument, row in zip(arguments, exact_weights(node)):
                for target, source, weight in row:
                    if argument[source]:
                        value[target] += weight * argument[source]
            values.append(value)
        elif isinstance(node, Unary):
            leaks = np.broadcast_to(node.leak, node.size).tolist()
            values.append([_exactly(node.function, x, leak) for x, leak in zip(arguments[0], leaks)])
        elif isinstance(node, Product):
            values.append([left * right for left, right in zip(*arguments)])
    return [values[node][at] for node, at in graph.outputs]


def exact_weights(node: Linear) -> list[list[tuple[int, int, Fraction]]]:
    """For each source, the true weights as (row, column, weight)."""
    if node.approximate:
        raise Irrational
    return [
        [
            (row, column, Fraction(weight) if node.divisor is None else 1 / Fraction(node.divisor[row]))
            for row, column, weight in zip(*(part.tolist() for part in entries(weights)))
        ]
        for weights in node.matrices
    ]


def _exactly(function: str, x: Fraction, leak: float) -> Fraction:
    if function == "relu":
        return x if x >= 0 else Fraction(leak) * x
    if function == "step":
        return Fraction(x >= 0)
    if function == "square":
        return x * x
    if function == "reciprocal" and x:
        return 1 / x
    at_zero = {"sigmoid": Fraction(1, 2), "tanh": Fraction(0), "sqrt": Fraction(0), "exp": Fraction(1)}
    if x == 0 and function in at_zero:
        return at_zero[function]
    raise Irrational
