"""Decides the condition at single points, ties included."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from nesyformal.tensor.conditions import holds
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.evaluate import Irrational, evaluate_exactly, select_outputs
from nesyformal.tensor.graph import Array
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.problem import Box, Point, float32_below, round_down, round_up
from nesyformal.tensor.subproblems import Batch, batch_size

MAX_FREE = 10  # inputs left open in a subproblem whose points are listed


def truth_in(layout: Layout, lower: Array, upper: Array) -> Array:
    """1, −1 or 0 for the condition over each box, by intervals alone."""
    enclosure = Enclosure(layout.rounding, {0: (lower, upper)})
    truth = np.zeros((len(lower), 0), dtype=np.int8)
    if layout.graph.outputs:
        truth = layout.decide(*(select_outputs(layout.graph, ends) for ends in zip(*enclosure.ranges)))
    return np.where(enclosure.defined, layout.gates.result(layout.gates.evaluate(truth)), 0)


def exact_truth(layout: Layout, point: Point) -> int:
    """The condition by exact fractions, or 0 if they cannot do. In the float32 reading they settle nothing."""
    problem = layout.problem
    if problem.float32:
        return 0
    try:
        return 1 if holds(problem.violation, point, evaluate_exactly(problem.graph, point)) else -1
    except Irrational:
        return 0


def is_violation(layout: Layout, box: int, point: Point) -> bool:
    """Whether the point is a counterexample in the problem's reading. In float32, the user's model decides."""
    problem = layout.problem
    if not problem.domain.contains(box, point):
        return False
    if problem.float32 and not _is_fed_as_stated(problem.domain.boxes[box], point):
        return False
    if problem.float32 and problem.graph.original is not None:
        return problem.replays(point)
    lower, upper = np.array([[round_down(x) for x in point]]), np.array([[round_up(x) for x in point]])
    if ((lower < layout.lower[box]) | (upper > layout.upper[box])).any():
        return False
    return bool((truth_in(layout, lower, upper)[0] or exact_truth(layout, point)) > 0)


def _is_fed_as_stated(box: Box, point: Point) -> bool:
    """The atoms must read what the model reads. Only an end of the box, which the user states, may be rounded."""
    fed = float32_below(np.array([round_down(x) for x in point])).tolist()
    return all(x in seen for x, *seen in zip(point, *box, fed))


def free_inputs(layout: Layout, batch: Batch) -> Array:
    """How many two-valued inputs are open in each subproblem; more than `MAX_FREE` if a real one is."""
    free = batch.lower[:, : layout.inputs] < batch.upper[:, : layout.inputs]
    return np.where((free & ~layout.two_valued).any(axis=1), MAX_FREE + 1, free.sum(axis=1))


def doubtful_points(layout: Layout, batch: Batch) -> Iterator[tuple[int, Point]]:
    """(row, point) for each point of subproblems with few free inputs that is not shown to be no violation."""
    lower, upper = batch.lower[:, : layout.inputs], batch.upper[:, : layout.inputs]
    free = lower < upper
    counts = 1 << free.sum(axis=1)
    bit = np.maximum(free.cumsum(axis=1) - 1, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    numbers = np.arange(len(owners)) - np.repeat(counts.cumsum() - counts, counts)
    for start in range(0, len(owners), size := batch_size(layout)):
        rows = owners[start : start + size]
        points = np.where(numbers[start : start + size, None] >> bit[rows] & 1, upper[rows], lower[rows])
        for members in layout.groups:
            valid = (points[:, members].sum(axis=2) == 1).all(axis=1)
            rows, points = rows[valid], points[valid]
        for k in np.flatnonzero(truth_in(layout, points, points) >= 0):
            point = [Fraction(x) for x in points[k].tolist()]
            if exact_truth(layout, point) >= 0:
                yield int(rows[k]), point
