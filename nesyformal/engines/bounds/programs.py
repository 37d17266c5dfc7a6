"""The best factors for a cut, from a small linear program for each subproblem, all solved at once.

Gradient ascent finds good factors cheaply, but is slow to find the best when many bounds matter together.
"""

from typing import NamedTuple

import numpy as np

from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.graph import Array
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.subproblems import Batch

_STEPS = 14
_MOST_BOUNDS = 96


class Solution(NamedTuple):
    factors: Array  # (rows, positions)
    shares: Array  # (rows, inputs): how far across the box lies the point that best meets the bounds
    excess: Array  # by how much that point still misses them, as a share of the box


def solve(layout: Layout, batch: Batch, enclosure: Enclosure, rows: Array, active: Array) -> Solution:
    """Replace each active bound, (rows, 2, positions), by a line over the inputs, and weigh the lines."""
    owners, sides, at = np.nonzero(active)
    slots = np.arange(len(owners)) - np.searchsorted(owners, owners)
    owners, sides, at, slots = (part[slots < _MOST_BOUNDS] for part in (owners, sides, at, slots))
    boxes, signs = rows[owners], 1.0 - 2 * sides
    weights, offsets = np.zeros((len(at), layout.inputs)), np.zeros(len(at))
    for index, span in layout.spans.items():
        if len(here := np.flatnonzero((span.start <= at) & (at < span.stop))):
            form = enclosure.element_form(index, boxes[here], at[here] - span.start, -signs[here])
            weights[here], offsets[here] = form
    lower, upper = (end[boxes] for end in enclosure.ranges[0])
    offsets += signs * np.where(sides, batch.upper[boxes, at], batch.lower[boxes, at])
    offsets += (weights * lower).sum(axis=1)
    weights *= upper - lower
    scale = 1 / (np.abs(weights).sum(axis=1) + 1e-3 * np.abs(offsets) + 1e-100)

    lines = np.zeros((len(rows), slots.max() + 1, layout.inputs))
    heights = np.full(lines.shape[:2], -2.0)  # a slot that is not used is never the highest line
    lines[owners, slots], heights[owners, slots] = (
        np.nan_to_num(weights * scale[:, None]),
        np.nan_to_num(offsets * scale),
    )
    shares, mix = _lowest_maximum(lines, heights)
    factors = np.zeros((len(rows), layout.size))
    np.add.at(factors, (owners, at), signs * scale * mix[owners, slots] * (mix[owners, slots] > 1e-7))
    return Solution(factors, shares, ((lines @ shares[..., None])[..., 0] + heights).max(axis=1))


def _lowest_maximum(lines: Array, heights: Array) -> tuple[Array, Array]:
    """The x in the unit cube at which max(lines · x + heights) is least, and the lines' dual weights.

    A primal-dual interior-point method, with the gap cut by a fixed ratio at each step.
    """
    count, inputs = lines.shape[1:]
    x, mix = np.full((len(lines), inputs), 0.5), np.full(heights.shape, 1 / count)
    values = (lines @ x[..., None])[..., 0] + heights
    room = values.max(axis=1, keepdims=True) + 0.5 - values
    at_zero, at_one = np.full(x.shape, 1 / inputs), np.full(x.shape, 1 / inputs)  # duals of the cube's faces
    diagonal = np.arange(count)
    for _ in range(_STEPS):
        gap = (x * at_zero + (1 - x) * at_one).sum(axis=1) + (room * mix).sum(axis=1)
        target = 0.1 * gap[:, None] / (2 * inputs + count)
        give = 1 / (at_zero / x + at_one / (1 - x))
        pull = target / x - target / (1 - x) - (mix[:, None] @ lines)[:, 0]
        system = (lines * give[:, None]) @ lines.transpose(0, 2, 1)
        system[:, diagonal, diagonal] += room / mix + 1e-12 * (1 + system[:, diagonal, diagonal])
        right = (lines @ (x + give * pull)[..., None])[..., 0] + heights + target / mix
        try:
            solved = np.linalg.solve(system, np.stack([right, np.ones(right.shape)], axis=2))
        except np.linalg.LinAlgError:
            break
        level = solved[..., 0].sum(axis=1) / solved[..., 1].sum(axis=1)
        mix_step = solved[..., 0] - level[:, None] * solved[..., 1]
        x_step = give * (pull - (mix_step[:, None] @ lines)[:, 0])
        room_step = (target - room * mix_step) / mix - room
        zero_step = (target - at_zero * x_step) / x - at_zero
        one_step = (target + at_one * x_step) / (1 - x) - at_one
        primal = _longest((x, x_step), (1 - x, -x_step), (room, room_step))
        dual = _longest((mix, mix_step), (at_zero, zero_step), (at_one, one_step))
        x, room = x + primal * x_step, room + primal * room_step
        mix, at_zero, at_one = mix + dual * mix_step, at_zero + dual * zero_step, at_one + dual * one_step
    return np.nan_to_num(x), np.nan_to_num(mix)


def _longest(*moves: tuple[Array, Array]) -> Array:
    """Most of the longest step, up to 1, that keeps every value positive."""
    steepest = np.max([(-step / value).max(axis=1) for value, step in moves], axis=0)
    return np.asarray(1 / np.maximum(steepest[:, None] / 0.98, 1))
