"""Bounds each activation of one network by that of a similar one, as in ReluDiff (Paulsen et al., 2020).

For a rising function whose slope is at most s, f(z + d) − f(z) lies between 0 and s·d. Where two networks
nearly agree, this is far tighter than relaxing each on its own. It holds however the nodes are paired.
"""

from dataclasses import replace

import numpy as np

from nesyformal.tensor.builder import Builder, Tensor
from nesyformal.tensor.graph import Graph, Node, Unary
from nesyformal.tensor.intervals import Range, size_of, unary_error
from nesyformal.tensor.rounding import Rounding

_STEEPEST = {"relu": 1.0, "tanh": 1.0, "sigmoid": 0.25}


def embed_twin(build: Builder, graph: Graph, inputs: Tensor) -> Tensor:
    """As `Builder.embed`, pairing the graph's activations in order with those that are already built."""
    earlier = [index for index, node in enumerate(build.nodes) if _can_pair(node)]

    def paired(node: Node) -> Node:
        if not (earlier and _can_pair(node)):
            return node
        twin = build.nodes[index := earlier.pop(0)]
        assert isinstance(node, Unary) and isinstance(twin, Unary)
        if (node.function, node.size) != (twin.function, twin.size) or np.any(node.leak != twin.leak):
            return node
        ours, theirs = (Tensor(each.sources[0], np.arange(node.size)) for each in (node, twin))
        return replace(node, sources=(ours.node, index, build.combine((ours, 1), (theirs, -1)).node))

    return build.embed(graph, inputs, paired)


def _can_pair(node: Node) -> bool:
    return isinstance(node, Unary) and node.function in _STEEPEST and bool(np.min(node.leak) >= 0)


def lead_over_twin(rounding: Rounding, node: Unary, value: Range, twin_value: Range, gap: Range) -> Range:
    """Bounds on a node's value less its twin's, widened as the offsets of `lines` are."""
    error = 4 * rounding.slack * size_of(gap)
    for each, bounds in ((node, value), (rounding.graph.nodes[node.sources[1]], twin_value)):
        assert isinstance(each, Unary)
        relative, absolute = unary_error(rounding, each)
        error = error + 2 * (relative * size_of(bounds) + absolute)
    slope = _STEEPEST[node.function]
    return slope * np.minimum(gap[0], 0) - error, slope * np.maximum(gap[1], 0) + error
