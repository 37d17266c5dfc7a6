"""Checks a split tree: walks it from the boxes of the domain, and finds every leaf empty.

The tree lists its nodes level by level, the roots first, so the k-th split has the children
roots + 2k and roots + 2k + 1, and no branch can be left out. Nothing in it is believed: any split covers
its subproblem, and any factors and slopes give a valid cut.
"""

import io
import zipfile
from typing import NamedTuple

import numpy as np

from nesyformal.clock import check_time
from nesyformal.errors import confirm
from nesyformal.obligations import Evidence
from nesyformal.tensor.graph import Array
from nesyformal.tensor.layout import Layout, layout_of
from nesyformal.tensor.points import MAX_FREE, doubtful_points, free_inputs
from nesyformal.tensor.problem import NoViolation
from nesyformal.tensor.subproblems import Batch, batch_size, cut, narrow, roots, settle, split

# What closes a leaf. Any other choice is a split, as in `subproblems.split`.
BOUNDS, CUT, POINTS, SPARED = -1, -2, -3, -4
SLOPE_STEPS = 255


class Hints(NamedTuple):
    """A value for some positions of some nodes, sorted by node."""

    nodes: Array
    positions: Array
    values: Array

    def spread(self, nodes: Array, width: int, default: float) -> Array:
        first = np.searchsorted(self.nodes, nodes)
        counts = np.searchsorted(self.nodes, nodes, side="right") - first
        taken = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        dense = np.full((len(nodes), width), default)
        dense[np.repeat(np.arange(len(nodes)), counts), self.positions[taken]] = self.values[taken]
        return dense


class Tree(NamedTuple):
    choices: Array
    factors: Hints
    slopes: Hints  # in steps of 1 / SLOPE_STEPS

    def to_bytes(self) -> bytes:
        """A `.npz` file, with fixed dates so that equal trees give equal bytes."""
        written = io.BytesIO()
        with zipfile.ZipFile(written, "w") as archive:
            for number, array in enumerate((self.choices, *self.factors, *self.slopes)):
                np.save(member := io.BytesIO(), array)
                archive.writestr(zipfile.ZipInfo(f"{number}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 3)
        return written.getvalue()

    @staticmethod
    def from_bytes(content: bytes) -> "Tree":
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            choices, *hints = (archive[str(number)] for number in range(7))
        confirm(choices.ndim == 1 and choices.dtype.kind == "i", "the split tree is malformed")
        return Tree(choices.astype(np.int64), Hints(*hints[:3]), Hints(*hints[3:]))


def verify(obligation: NoViolation, evidence: Evidence) -> None:
    layout = layout_of(obligation.problem)
    tree = Tree.from_bytes(evidence.files["npz"])
    count, size = len(obligation.boxes), batch_size(layout)
    splits = tree.choices >= 0
    confirm(len(splits) == count + 2 * splits.sum(), "the split tree lacks a branch")
    first_child = count + 2 * (splits.cumsum() - 1)
    for start in range(0, count, size):
        boxes = np.array(obligation.boxes[start : start + size])
        stack = [(start + np.arange(len(boxes)), roots(layout, boxes))]
        while stack:
            check_time("checking a split tree")
            nodes, batch = stack.pop()
            rows = _open_rows(obligation, layout, tree, nodes, batch)
            confirm(splits[nodes[rows]].all(), "a leaf of the split tree is not shown to be empty")
            parts = split(layout, batch.take(rows), tree.choices[nodes[rows]])
            children = (first_child[nodes[rows], None] + np.arange(2)).ravel()
            pieces = -(-len(children) // size)
            stack += [(children[k::pieces], parts.take(slice(k, None, pieces))) for k in range(pieces)]


def _open_rows(obligation: NoViolation, layout: Layout, tree: Tree, nodes: Array, batch: Batch) -> Array:
    """Narrows the batch in place, and returns the rows that nothing closes."""
    choices = tree.choices[nodes]
    closed = settle(layout, batch)
    (rows,) = np.nonzero(~closed)
    if not len(rows):
        return rows
    live = batch.take(rows)
    closed[rows], enclosure = narrow(layout, live)
    for whole, part in zip(batch, live):
        whole[rows] = part

    (cuts,) = np.nonzero(~closed[rows] & (choices[rows] == CUT))
    if len(cuts):
        factors = tree.factors.spread(nodes[rows[cuts]], layout.size, 0.0)
        slopes = tree.slopes.spread(nodes[rows[cuts]], layout.size, -1.0) / SLOPE_STEPS
        closed[rows[cuts]] = cut(layout, live, enclosure, cuts, factors, slopes).least > 0

    (listed,) = np.nonzero(~closed & (choices == POINTS) & (free_inputs(layout, batch) <= MAX_FREE))
    confirm(next(doubtful_points(layout, batch.take(listed)), None) is None, "a point of a leaf is in doubt")
    closed[listed] = True

    lower, upper = batch.lower[:, : layout.inputs], batch.upper[:, : layout.inputs]
    for box, least, most in obligation.spared:
        closed |= (batch.box == box) & (lower >= least).all(axis=1) & (upper <= most).all(axis=1)
    return np.flatnonzero(~closed)
