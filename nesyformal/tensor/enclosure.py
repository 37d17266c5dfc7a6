"""Sound bounds on every node over a batch of boxes, by intervals and back-substitution of lines.

The method is that of DeepPoly (Singh et al., 2019) and CROWN (Zhang et al., 2018). Only the elements whose
bounds matter are substituted back, as one list of rows across the whole batch.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from nesyformal.tensor.corners import Corners
from nesyformal.tensor.evaluate import select_outputs
from nesyformal.tensor.graph import Array, Graph, Linear, Product, Unary
from nesyformal.tensor.intervals import (
    Range,
    linear_range,
    product_error,
    product_range,
    size_of,
    unary_range,
)
from nesyformal.tensor.lines import Lines, enclose
from nesyformal.tensor.rounding import LARGEST, SMALLEST, Rounding, grain_of, snap
from nesyformal.tensor.twins import lead_over_twin

_CACHED = 24_000  # numbers in one block of rows: a few such blocks fit the processor's cache


class Forms(NamedTuple):
    """Row r says: signs[r] · element elements[r] ≥ weights[r] · input + offsets[r], in box boxes[r]."""

    boxes: Array
    elements: Array
    signs: Array
    weights: Array
    offsets: Array


class Enclosure:
    """`ranges[node]` holds (lower, upper), each (batch, size), wherever `defined` is true.

    `known` gives bounds that already hold at the points of interest, the input's among them. The lines are
    valid for just those points. `wanted(node, range)` marks elements to tighten beyond what the graph needs;
    without it only intervals are computed. `corners` is what else is known of Boolean inputs.
    """

    def __init__(
        self,
        rounding: Rounding,
        known: Mapping[int, Range],
        wanted: Callable[[int, Range], Array | None] | None = None,
        corners: Corners | None = None,
    ):
        self.rounding = rounding
        self.nodes = rounding.graph.nodes
        self.corners = corners
        self.ranges: list[Range] = [known[0]]
        self.errors: dict[int, Array] = {}
        self.lines: dict[int, Lines] = {}
        self.forms: dict[int, Forms] = {}
        self._leads: dict[int, tuple[Array, Array, Array]] = {}  # where a twin serves, and the lead over it
        self.defined = np.ones(len(known[0][0]), dtype=bool)
        self._block = max(32, _CACHED // max(node.size for node in self.nodes))
        with np.errstate(all="ignore"):
            for index in range(1, len(self.nodes)):
                self._advance(index, known.get(index), wanted)

    def _advance(
        self, index: int, known: Range | None, wanted: Callable[[int, Range], Array | None] | None
    ) -> None:
        node = self.nodes[index]
        sources = [self.ranges[source] for source in node.sources]
        if isinstance(node, Linear):
            (lower, upper), self.errors[index] = linear_range(
                self.rounding, index, sources, len(self.defined)
            )
        elif isinstance(node, Unary):
            lower, upper = unary_range(self.rounding, node, sources[0])
        else:
            assert isinstance(node, Product)
            lower, upper = product_range(self.rounding, node, *sources)
        if not (lower.min(initial=0) >= -LARGEST and upper.max(initial=0) <= LARGEST):
            self.defined &= ((lower >= -LARGEST) & (upper <= LARGEST)).all(axis=1)
        asked = wanted(index, (lower, upper)) if wanted else None
        if known is not None:
            lower, upper = np.maximum(lower, known[0]), np.minimum(upper, known[1])
        self.ranges.append((lower, upper))
        if wanted:
            if isinstance(node, Unary):
                self.lines[index] = enclose(self.rounding, node, sources[0], (lower, upper))
                if len(sources) > 1:
                    self._compare_with_twin(index, node, sources)
            self._tighten(index, asked)
        self.ranges[index] = snap(lower, upper, self.rounding.grains[index])

    def _compare_with_twin(self, index: int, node: Unary, sources: list[Range]) -> None:
        least, most = lead_over_twin(self.rounding, node, self.ranges[index], *sources[1:])
        apart = sum(
            self.lines[each].apart(self.ranges[self.nodes[each].sources[0]])
            for each in (index, node.sources[1])
        )
        self._leads[index] = most - least < apart, least, most

    def _tighten(self, index: int, asked: Array | None) -> None:
        lower, upper = self.ranges[index]
        needed = asked
        for user in self.nodes[index + 1 :]:
            if index in user.sources and not isinstance(user, Linear):
                function = user.function if isinstance(user, Unary) else None
                reaches = upper >= 0 if function == "step" else upper > 0
                loose = (lower < 0) & reaches if function in ("relu", "step") else lower < upper
                needed = loose if needed is None else needed | loose
        if needed is None or (asked is None and self.nodes[index].sources == (0,) and not self.corners):
            return
        boxes, elements = np.nonzero(needed)
        count = len(boxes)
        if not count:
            return
        rows = np.tile(boxes, 2), np.tile(elements, 2), np.repeat([1.0, -1.0], count)
        blocks = []
        for start in range(0, 2 * count, self._block):
            block = [part[start : start + self._block] for part in rows]
            weights, offsets = self.element_form(index, *block)
            blocks.append((weights, offsets, self.least(weights, offsets, block[0])))
        weights, offsets, least = map(np.concatenate, zip(*blocks))
        self.forms[index] = Forms(*rows, weights, offsets)
        lower[boxes, elements] = np.fmax(lower[boxes, elements], least[:count])
        upper[boxes, elements] = np.fmin(upper[boxes, elements], -least[count:])

    def element_form(self, index: int, boxes: Array, elements: Array, signs: Array) -> tuple[Array, Array]:
        """The weights and offsets of `Forms` for these rows."""
        node = self.nodes[index]
        if not isinstance(node, Linear) or len(node.sources) != 1:
            seed = np.zeros((len(boxes), node.size))
            seed[np.arange(len(boxes)), elements] = signs
            return self.substitute({index: seed}, boxes)
        rows = node.matrices[0][elements]
        rows = (rows if isinstance(rows, np.ndarray) else rows.toarray()) * signs[:, None]
        offsets = signs * node.bias[elements] - self.errors[index][boxes, elements]
        return self.substitute({node.sources[0]: rows}, boxes, offsets)

    def substitute(
        self,
        pending: dict[int, Array],
        boxes: Array,
        offsets: Array | None = None,
        lines: Mapping[int, Lines] | None = None,
        trace: dict[int, Array] | None = None,
    ) -> tuple[Array, Array]:
        """Weights and offsets such that offsets + Σ pending[node] · value ≥ weights · input + offsets'.

        Row r is about box boxes[r]. `lines` replaces the lines of some nodes, row by row. `trace` receives
        the coefficients met at each node. `pending` is used up.
        """
        total = np.zeros(len(boxes)) if offsets is None else offsets
        spread = np.abs(total)  # the sizes of the running totals bound the rounding of their sum
        while pending and (index := max(pending)):
            node, rows = self.nodes[index], pending.pop(index)
            if trace is not None:
                trace[index] = rows
            if isinstance(node, Linear):
                total = total + (rows @ node.bias - _dot(np.abs(rows), self.errors[index].take(boxes, 0)))
                passed = [rows @ weights for weights in node.matrices]
            elif isinstance(node, Unary):
                if lines is not None and index in lines:
                    line = lines[index]
                else:
                    line = Lines(*(part.take(boxes, 0) for part in self.lines[index]))
                to_twin = []
                if index in self._leads:
                    serves, least, most = (part.take(boxes, 0) for part in self._leads[index])
                    to_twin, rows = [rows * serves], rows * ~serves
                    total = total + _dot(to_twin[0], np.where(to_twin[0] > 0, least, most))
                    spread += np.abs(total)
                rising = np.maximum(rows, 0)
                falling = rows - rising
                total = total + (_dot(rising, line.low_offset) + _dot(falling, line.high_offset))
                rising *= line.low_slope
                falling *= line.high_slope
                rising += falling
                passed = [rising, *to_twin]
            else:
                left, right, error = (part[boxes] for part in self.tangent(index))
                total = total - (_dot(rows, left * right) + _dot(np.abs(rows), error))
                passed = [rows * right, rows * left]
            spread += np.abs(total)
            for source, coefficients in zip(node.sources, passed):
                pending[source] = pending[source] + coefficients if source in pending else coefficients
        weights = pending.pop(0) if pending else np.zeros((len(boxes), self.nodes[0].size))
        return weights, total - (spread * 2.0**-50 + SMALLEST)

    def tangent(self, index: int) -> tuple[Array, Array, Array]:
        """(a, b, error), such that a product x·y is within the error of b·x + a·y − a·b."""
        node = self.nodes[index]
        assert isinstance(node, Product)
        left, right = (self.ranges[source] for source in node.sources)
        error = (left[1] - left[0]) * (right[1] - right[0]) / 4
        relative = product_error(self.rounding, node) + 4 * self.rounding.slack
        error += relative * (size_of(left) * size_of(right) + SMALLEST)
        return (left[0] + left[1]) / 2, (right[0] + right[1]) / 2, error

    def least(self, weights: Array, offsets: Array, boxes: Array, whole_box: bool = False) -> Array:
        """A lower bound on weights · input + offsets, for each row over its box."""
        lower, upper = (end.take(boxes, 0) for end in self.ranges[0])
        size = _dot(np.abs(weights), np.maximum(-lower, upper)) + np.abs(offsets)
        least = np.minimum(weights * lower, weights * upper) @ np.ones(weights.shape[1]) + offsets
        if self.corners and not whole_box:
            least += self.corners.gain(boxes, weights, lower, upper)
        return np.asarray(least - 4 * self.rounding.slack * size)


def _dot(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", left, right))


def output_bounds(
    graph: Graph, lower: Array, upper: Array, float32: bool = True, linear: bool = True, whole: bool = False
) -> Range:
    """Bounds on the outputs over each of a batch of boxes: (batch, inputs) twice -> (batch, outputs) twice.

    They hold in real arithmetic and, with `float32`, for any float32 run on inputs in the box. They are
    infinite where a value may be undefined. `linear=False` uses intervals alone, which is faster and enough
    for points. `whole` promises that the inputs of interest are integers, which lets ties be decided.
    """
    lower, upper = np.asarray(lower, dtype=np.float64), np.asarray(upper, dtype=np.float64)
    rounding = Rounding(graph, float32, grain_of(np.ones(graph.input_size)) if whole else None)
    finals = {node for node, _ in graph.outputs}

    def wanted(index: int, bounds: Range) -> Array | None:
        return bounds[0] < bounds[1] if index in finals else None

    enclosure = Enclosure(rounding, {0: (lower, upper)}, wanted if linear else None)
    least, most = (select_outputs(graph, ends) for ends in zip(*enclosure.ranges))
    defined = enclosure.defined[:, None]
    return np.where(defined, least, -np.inf), np.where(defined, most, np.inf)
