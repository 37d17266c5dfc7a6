"""Aggregate-combine graph networks, with or without a readout (Barceló et al., 2020)."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from nesyformal.circuit import TRUE
from nesyformal.circuit.quantities import Arithmetic, Quantity, exactly
from nesyformal.circuit.unary import Tabled
from nesyformal.errors import InputError
from nesyformal.logic.structure import Structure
from nesyformal.networks.structured import (
    ACTIVATIONS,
    MAX_LAYERS,
    Affine,
    Output,
    Part,
    StructuredNetwork,
    Vector,
    mean,
)

KEYS = ("labels", "layers", "output", "one_hot")
BLOCKS = ("own", "neighbours", "readout")
_LAYER_KEYS = (*BLOCKS, "bias", "activation", "aggregation", "pooling", "repeat")
_AGGREGATIONS = ("sum", "mean", "max")


class Layer:
    """`combine` reads a node's features, their aggregate over its neighbours, and that over all nodes."""

    def __init__(self, part: Part, inputs: int):
        given = {}
        rows = None
        for block in BLOCKS:
            if block in part.entries:
                given[block] = part.matrix(block, rows, inputs)
                rows = len(given[block])
        if rows is None:
            raise part.error(None, "there are no weights", "give it own, neighbours or readout")
        blocks = [given.get(block, ((0,) * inputs,) * rows) for block in BLOCKS]
        self.inputs, self.outputs = inputs, rows
        self.aggregations = [part.choice(key, _AGGREGATIONS, "sum") for key in ("aggregation", "pooling")]
        self.repeat = part.choice("repeat", range(1, MAX_LAYERS + 1), 1)
        if self.repeat > 1 and rows != inputs:
            cause = f"it turns {inputs} features into {rows}, so it cannot be repeated"
            raise part.error("repeat", cause, "widen the features in a layer of their own first")
        joined = tuple([own + near + far for own, near, far in zip(*blocks)])
        self.combine = Affine(joined, part.vector("bias", rows), part.choice("activation", [*ACTIVATIONS]))
        self.has_readout = any(map(any, blocks[2]))

    def apply(self, features: Sequence[Vector], edges: Sequence[Sequence[int]]) -> list[Vector]:
        local, pooling = self.aggregations
        everywhere = self._aggregate(pooling, features)
        return [
            self.combine(
                own + self._aggregate(local, [h for h, edge in zip(features, row) if edge]) + everywhere
            )
            for own, row in zip(features, edges)
        ]

    def _aggregate(self, how: str, vectors: Sequence[Vector]) -> Vector:
        if how == "mean" or not vectors:
            return mean(vectors, self.inputs)
        return tuple([sum(column) if how == "sum" else max(column) for column in zip(*vectors)])


class GraphNetwork(StructuredNetwork):
    """The arguments are the keys of a `[network]` table. Weights may be numpy arrays or torch tensors."""

    family = "graphs"
    kind = "gnn"

    def __init__(
        self,
        labels: Sequence[str],
        layers: Sequence[Mapping[str, Any]],
        output: Mapping[str, Any],
        one_hot: bool = False,
    ):
        part = Part(dict(zip(KEYS, (labels, layers, output, one_hot))), KEYS)
        self.labels = part.names("labels", part.given("labels"))
        part.stated["labels"] = list(self.labels)
        self.one_hot = part.choice("one_hot", (False, True), False)
        if self.one_hot and not self.labels:
            raise part.error("one_hot", "one_hot needs a label", "list one or more under `labels`")
        self.layers: list[Layer] = []
        width = len(self.labels)
        for entry in part.parts("layers", _LAYER_KEYS):
            layer = Layer(entry, width)
            self.layers += [layer] * layer.repeat
            width = layer.outputs
        if len(self.layers) > MAX_LAYERS:
            raise part.error("layers", f"there are {len(self.layers)} layers", f"the limit is {MAX_LAYERS}")
        self.output = Output(part, width)
        self._stated = part.stated

    @property
    def has_readout(self) -> bool:
        """Whether it is an ACR-GNN, and not an AC-GNN."""
        return any(layer.has_readout for layer in self.layers)

    def features(self, structure: Structure) -> list[Vector]:
        features: list[Vector] = [
            tuple([structure.labels[label][node] for label in self.labels]) for node in range(structure.size)
        ]
        for layer in self.layers:
            features = layer.apply(features, structure.edges)
        return features

    def classify(self, graph: Any) -> dict[Any, bool]:
        """Each node of a networkx graph, whose labels are the node attributes that are true."""
        if graph.is_directed() or graph.is_multigraph():
            raise InputError("the graph is directed or has parallel edges", "pass a networkx.Graph")
        labels = {name: [int(bool(value)) for _, value in graph.nodes(data=name)] for name in self.labels}
        for position, node in enumerate(graph if self.one_hot else ()):
            if sum(column[position] for column in labels.values()) != 1:
                raise InputError(f"the node {node!r} lacks a single label", f"set one of {', '.join(labels)}")
        edges = [[graph.has_edge(node, other) for other in graph] for node in graph]
        return dict(zip(graph, map(self.output.accepts, self.features(Structure(len(graph), labels, edges)))))

    def literals(
        self, arithmetic: Arithmetic, labels: Sequence[Sequence[Tabled]], edges: Sequence[Sequence[int]]
    ) -> tuple[int, int]:
        size = len(labels)
        # Only what the first node's output depends on is built: found backwards, then made forwards.
        needed = [{(0, column) for column, _ in self.output.score.rows[0]}]
        for layer in reversed(self.layers):
            needed.append(
                {
                    (source, column % layer.inputs)
                    for node, row in needed[-1]
                    for column, _ in layer.combine.rows[row]
                    for source in ([node] if column < layer.inputs else range(size))
                }
            )
        features = {(node, column): exactly(labels[node][column]) for node, column in needed.pop()}
        for layer in self.layers:
            gates = _LayerGates(arithmetic, layer, features, edges)
            features = {place: gates.feature(*place) for place in sorted(needed.pop())}
        return self.output.literals(arithmetic, lambda column: [features[0, column]])


class _LayerGates:
    def __init__(
        self,
        arithmetic: Arithmetic,
        layer: Layer,
        features: Mapping[tuple[int, int], Quantity],
        edges: Sequence[Sequence[int]],
    ):
        self.arithmetic, self.layer, self.features, self.edges = arithmetic, layer, features, edges
        self.nodes = range(len(edges))
        self.aggregate = cache(self._aggregate)

    def feature(self, node: int, row: int) -> Quantity:
        weights, bias, unit = self.layer.combine.whole[row]
        by_block: list[list[tuple[int, int]]] = [[], [], []]
        for position, weight in weights:
            by_block[position // self.layer.inputs].append((position % self.layer.inputs, weight))
        terms = [(weight, self.features[node, column]) for column, weight in by_block[0]]
        everyone = [TRUE] * len(self.nodes)
        for how, gates, block in zip(self.layer.aggregations, (self.edges[node], everyone), by_block[1:]):
            aggregate = partial(self.aggregate, how, tuple(gates))
            # Features of few values are counted, once for all rows. Others are weighted first, to round once.
            mixed = [entry for entry in block if how != "max" and not self._countable(entry[0])]
            for column, weight in block:
                if (column, weight) not in mixed:
                    terms += [(weight, part) for part in aggregate(((column, 1),))]
            terms += [(1, part) for part in aggregate(tuple(mixed))] if mixed else []
        return self.arithmetic.linear(tuple(terms), bias, unit, self.layer.combine.activation)

    def _countable(self, column: int) -> bool:
        feature = self.features[len(self.nodes) - 1, column]
        return feature.exact and len(set(feature.low.entries)) <= 2

    def _aggregate(
        self, how: str, gates: tuple[int, ...], weights: tuple[tuple[int, int], ...]
    ) -> list[Quantity]:
        arithmetic = self.arithmetic
        messages = [
            arithmetic.linear(
                tuple([(weight, self.features[node, column]) for column, weight in weights]), 0, 1, "identity"
            )
            for node in self.nodes
        ]
        members = tuple(zip(gates, messages))
        if how == "max":
            return [arithmetic.maximum(members)]
        return arithmetic.summands(members) if how == "sum" else arithmetic.mean(members)
