"""Runs a network and a formula on a copy of every labelled graph of one size, many graphs at a time."""

from collections.abc import Iterator
from functools import cache
from math import prod
from typing import Any

import numpy as np

from nesyformal.claims.structures.inputs import EDGE, Graphs
from nesyformal.clock import check_time
from nesyformal.logic.classifiers import Classifier
from nesyformal.logic.structure import Truth
from nesyformal.networks.graph_floats import FloatNetwork
from nesyformal.networks.graph_network import GraphNetwork

_CELLS = 2**19  # features in one block


@cache
def unlabelled_graphs(size: int, self_loops: bool) -> Any:
    """Adjacency matrices, sparsest first. Each graph is a renaming of one of them, and few are there twice."""
    if size == 0:
        return np.zeros((1, 0, 0), np.uint8)
    smaller = unlabelled_graphs(size - 1, self_loops)
    rows = np.arange(2 ** (size - 1 + self_loops))[:, None] >> np.arange(size) & 1
    graphs: Any = np.zeros((len(smaller), len(rows), size, size), np.uint8)
    graphs[:, :, :-1, :-1] = smaller[:, None]
    graphs[:, :, -1, :] = graphs[:, :, :, -1] = rows
    graphs = graphs.reshape(-1, size, size)
    # Any order of the nodes is sound. One by colour refinement makes most copies of a graph equal.
    colours = graphs.diagonal(axis1=1, axis2=2).astype(np.int32)
    for _ in range(4):
        mixed = (colours * colours + 12_345) % 32_749
        colours = (3 * colours + np.einsum("gij,gj->gi", graphs, mixed)) % 32_749
    order = colours.argsort(axis=1, kind="stable")
    graphs = graphs[np.arange(len(graphs))[:, None, None], order[:, :, None], order[:, None, :]]
    edges = graphs[:, *np.triu_indices(size)]
    graphs = graphs[np.unique(edges @ (1 << np.arange(edges.shape[1])), return_index=True)[1]]
    return graphs[graphs.sum(axis=(1, 2)).argsort(kind="stable")]


class _Truths(Truth):
    """Over a structure of arrays."""

    def between(self, values: list[Any], least: int, most: int) -> Any:
        count = sum(values, np.zeros((), np.int32))
        return ((least <= count) & (count <= most)).astype(np.uint8)


def suspects(network: GraphNetwork, formula: Classifier, inputs: Graphs, size: int) -> Iterator[list[int]]:
    """The digits of each graph on which floats do not show that the two sides agree."""
    try:
        floats = FloatNetwork(network, size)
    except OverflowError:
        floats = None
    radices = inputs.radices(size)
    width = max([1, len(network.labels), *[layer.outputs for layer in network.layers]])
    for adjacency, digits in _blocks(inputs, size, max(1, _CELLS // (size * width))):
        check_time("going through the graphs")
        shape = np.broadcast_shapes((len(adjacency), 1), *[digit.shape for digit in digits])
        unsettled = np.full(shape, floats is None)
        if floats:
            cases = [[(digit == k).astype(np.uint8) for k in range(r)] for digit, r in zip(digits, radices)]
            labels, edges = inputs.arranged(size, cases, 0)
            stacked = np.array(labels, float).reshape(size, len(network.labels), shape[1])
            accepted, doubt = floats.classify(stacked, adjacency.astype(float))
            allowed = formula.allowed(_Truths(inputs.named(labels, edges)))
            unsettled |= doubt
            for node in range(size):
                may_reject, may_accept = allowed(node)
                unsettled |= np.where(accepted[:, node], may_accept, may_reject) == 0
        for place in zip(*unsettled.nonzero()):
            yield [int(np.broadcast_to(digit, shape)[place]) for digit in digits]


def _blocks(inputs: Graphs, size: int, cases: int) -> Iterator[tuple[Any, list[Any]]]:
    """Some graphs, and the digits of those with some labellings: columns for edges, and rows for labels."""
    slots, graphs = inputs.slots(size), unlabelled_graphs(size, inputs.self_loops)
    radices = {slot: radix for slot, radix in zip(slots, inputs.radices(size)) if slot[0] != EDGE}
    labellings = prod(radices.values())
    step = max(1, cases // labellings)
    for first in range(0, len(graphs), step):
        adjacency = graphs[first : first + step]
        for start in range(0, labellings, cases):
            rest, digits = np.arange(start, min(start + cases, labellings))[None], []
            for what, ends in slots:
                if what == EDGE:
                    digits.append(adjacency[:, ends[0], ends[1], None])
                else:
                    rest, digit = divmod(rest, radices[what, ends])
                    digits.append(digit)
            yield adjacency, digits
