"""Builds a tensor graph from operations on shaped tensors.

A `Tensor` is a node and an array of positions in it, so reshaping, slicing and gathering cost nothing.
Constants are plain numpy arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, TypeAlias

import numpy as np

from nesyformal.errors import InputError
from nesyformal.tensor.graph import ALLOWANCE, UNIT, Array, Graph, Input, Linear, Node, Product, Unary, matrix

MAX_ELEMENTS = 2**22  # in one tensor
MAX_IN_ALL = 2**23  # in all tensors together
MAX_WEIGHTS = 2**25  # in one layer, with a convolution written out
_ERRORS = {  # (relative, absolute), for a float32 run
    "sigmoid": (0.0, ALLOWANCE),
    "tanh": (0.0, ALLOWANCE),
    "softplus": (ALLOWANCE, ALLOWANCE),
    "log": (ALLOWANCE, ALLOWANCE),
    "exp": (ALLOWANCE, 0.0),
    "sqrt": (4 * UNIT, 0.0),
    "reciprocal": (4 * UNIT, 0.0),
    "square": (4 * UNIT, 0.0),
}


@dataclass(frozen=True, eq=False)
class Tensor:
    node: int
    index: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.shape

    def moved(self, movement: Callable[[Array], Any]) -> "Tensor":
        """The result of a numpy function that only rearranges elements."""
        return Tensor(self.node, np.asarray(movement(self.index)))

    def __getitem__(self, key: Any) -> "Tensor":
        return self.moved(lambda index: index[key])


Value: TypeAlias = Tensor | Array


def check_size(count: int, limit: int = MAX_ELEMENTS, what: str = "a layer") -> None:
    if count > limit:
        raise InputError(
            f"{what} needs {count:,} numbers, and the limit is {limit:,}", "check a smaller model"
        )


class Builder:
    """`Builder(n).input` is the flat input; combine tensors with the methods, then `finish`."""

    def __init__(self, input_size: int):
        check_size(input_size)
        self.nodes: list[Node] = []
        self._elements = 0
        self.input = self._add(Input(input_size), (input_size,))

    def finish(self, *outputs: Tensor, **details: Any) -> Graph:
        places = tuple((tensor.node, at) for tensor in outputs for at in tensor.index.ravel().tolist())
        return Graph(tuple(self.nodes), places, **details).pruned()

    def embed(
        self, graph: Graph, inputs: Tensor, adapt: Callable[[Node], Node] = lambda node: node
    ) -> Tensor:
        """The flat outputs of a whole graph, applied to `inputs`: this composes networks."""
        if inputs.index.size != graph.input_size:
            raise InputError(f"a network with {graph.input_size} inputs is given {inputs.index.size}")
        number = [self._whole(inputs)]
        for node in graph.nodes[1:]:
            self.nodes.append(adapt(replace(node, sources=tuple(number[source] for source in node.sources))))
            number.append(len(self.nodes) - 1)
        return self.gather([(number[node], at) for node, at in graph.outputs])

    def gather(self, places: Sequence[tuple[int, int]]) -> Tensor:
        """A flat tensor of (node, element) places."""
        nodes, elements = np.array(places).T
        return self._select(nodes, elements)

    def constant(self, value: Value) -> Tensor:
        if isinstance(value, Tensor):
            return value
        return self._add(Linear(value.size, (), (), value.astype(np.float64).ravel()), value.shape)

    def concat(self, values: Sequence[Value], axis: int) -> Tensor:
        tensors = [self.constant(value) for value in values]
        nodes = np.concatenate([np.full(tensor.shape, tensor.node) for tensor in tensors], axis)
        return self._select(nodes, np.concatenate([tensor.index for tensor in tensors], axis))

    def combine(self, *terms: tuple[Value, Any], roundings: int = 0, **details: Any) -> Tensor:
        """Σ coefficient · value, elementwise with broadcasting."""
        shape = np.broadcast_shapes(*(np.shape(part) for value, c in terms for part in (_array(value), c)))
        size = prod(shape)
        check_size(size)
        bias = np.zeros(size)
        sources, matrices = [], []
        for value, coefficient in terms:
            scale = np.broadcast_to(np.asarray(coefficient, dtype=np.float64), shape).ravel()
            if bias.any():  # adding a second constant to the first would round
                value = self.constant(value)
            spread = np.broadcast_to(_array(value), shape).ravel()
            if isinstance(value, Tensor):
                sources.append(value.node)
                matrices.append(matrix(np.arange(size), spread, scale, (size, self.nodes[value.node].size)))
            else:
                bias = scale * spread
        return self._add(Linear(size, tuple(sources), tuple(matrices), bias, roundings, **details), shape)

    def shift(self, tensor: Tensor, offset: Array) -> Tensor:
        """tensor + offset in float32. A layer that has no bias yet takes the offset as its bias."""
        node = self.nodes[tensor.node]
        if (
            isinstance(node, Linear)
            and node.roundings
            and not node.bias.any()
            and np.broadcast_shapes(tensor.shape, offset.shape) == tensor.shape
            and _distinct(tensor.index)
        ):
            bias = np.zeros(node.size)
            bias[tensor.index] = offset
            self.nodes.append(replace(node, bias=bias, roundings=node.roundings + 1))
            return Tensor(len(self.nodes) - 1, tensor.index)
        if not offset.any():
            return tensor.moved(lambda index: np.broadcast_arrays(index, offset)[0])
        return self.combine((tensor, 1), (offset, 1), roundings=1)

    def weigh(
        self, tensor: Tensor, taken: Array, weights: Any, rounded: bool = True, **details: Any
    ) -> Tensor:
        """Σ weights · tensor.flat[taken] over the last axis of the broadcast; -1 takes nothing."""
        shape = np.broadcast_shapes(taken.shape, np.shape(weights))
        check_size(prod(shape), MAX_WEIGHTS)
        if not _distinct(tensor.index):
            tensor = self.combine((tensor, 1))
        size = prod(shape[:-1])
        taken = np.broadcast_to(taken, shape).reshape(size, -1)
        values = np.broadcast_to(weights, shape).reshape(size, -1)
        rows, slots = np.nonzero((taken >= 0) & (values != 0))
        columns = tensor.index.ravel()[taken[rows, slots]]
        layer = matrix(rows, columns, values[rows, slots], (size, self.nodes[tensor.node].size))
        roundings = int(np.bincount(rows, minlength=1).max()) + 1 if rounded else 0
        return self._add(
            Linear(size, (tensor.node,), (layer,), np.zeros(size), roundings, **details), shape[:-1]
        )

    def matmul(self, tensor: Tensor, weights: Array, **details: Any) -> Tensor:
        """tensor @ weights, for weights of at least two dimensions."""
        taken = positions(tensor)
        if taken.shape[-1] != weights.shape[-2]:
            raise InputError(f"cannot multiply shapes {tensor.shape} and {weights.shape}")
        columns = np.swapaxes(weights, -1, -2)
        return self.weigh(
            tensor, taken[..., None, :], columns[..., None, :, :] if taken.ndim > 1 else columns, **details
        )

    def total(self, tensor: Tensor, rounded: bool = True) -> Tensor:
        """The sum over the last axis."""
        return self.weigh(tensor, positions(tensor), 1.0, rounded)

    def unary(self, function: str, tensor: Tensor, rounded: bool = True, **details: Any) -> Tensor:
        relative, absolute = _ERRORS.get(function, (0.0, 0.0)) if rounded else (0.0, 0.0)
        details = {"relative": relative, "absolute": absolute} | details
        return self._add(Unary(tensor.index.size, (self._whole(tensor),), function, **details), tensor.shape)

    def multiply(self, left: Tensor, right: Tensor, relative: float = UNIT) -> Tensor:
        first, second = np.broadcast_arrays(left.index, right.index)
        sources = self._whole(Tensor(left.node, first)), self._whole(Tensor(right.node, second))
        if sources[0] == sources[1]:
            return self.unary("square", Tensor(left.node, first), relative=relative)
        return self._add(Product(first.size, sources, relative), first.shape)

    def _whole(self, tensor: Tensor) -> int:
        """A node whose elements are those of `tensor`, in order."""
        node = self.nodes[tensor.node]
        flat = tensor.index.ravel()
        if np.array_equal(flat, np.arange(node.size)):
            return tensor.node
        return self.combine((tensor, 1)).node

    def _select(self, nodes: Array, elements: Array) -> Tensor:
        sources = tuple(sorted(set(nodes.ravel().tolist())))
        if len(sources) == 1:
            return Tensor(sources[0], elements)
        matrices = []
        for source in sources:
            rows = np.flatnonzero(nodes == source)
            shape = nodes.size, self.nodes[source].size
            matrices.append(matrix(rows, elements.ravel()[rows], np.ones(len(rows)), shape))
        return self._add(Linear(nodes.size, sources, tuple(matrices), np.zeros(nodes.size)), nodes.shape)

    def _add(self, node: Node, shape: tuple[int, ...]) -> Tensor:
        check_size(node.size)
        self._elements += node.size
        check_size(self._elements, MAX_IN_ALL, "the model")
        self.nodes.append(node)
        return Tensor(len(self.nodes) - 1, np.arange(node.size).reshape(shape))


def positions(value: Value) -> Array:
    """0, 1, 2, ... in the shape of `value`."""
    return np.arange(prod(value.shape)).reshape(value.shape)


def _array(value: Value) -> Array:
    return value.index if isinstance(value, Tensor) else np.asarray(value)


def _distinct(index: Array) -> bool:
    return bool(np.bincount(index.ravel(), minlength=1).max() <= 1)
