"""The steps of a branch-and-bound proof, each on a batch of subproblems. The engine and the checker share them.

A subproblem is the set of *violations* that respect some bounds and some truth values of atoms. Every step
either narrows these without losing a violation, or shows that there is none.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nesyformal.clock import check_time
from nesyformal.tensor.corners import Corners
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.graph import Array, Unary
from nesyformal.tensor.intervals import Range
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.lines import Lines, with_low_slope
from nesyformal.tensor.rounding import snap


class Batch(NamedTuple):
    lower: Array  # (batch, positions)
    upper: Array
    truth: Array  # (batch, slots of the gates): 1, −1, or 0 for open
    box: Array  # which box of the domain each lies in

    def take(self, rows: Array | slice) -> "Batch":
        return Batch(*(part[rows] for part in self))


def batch_size(layout: Layout) -> int:
    """Enough to hide the cost of a numpy call, and little enough that a deep stack of batches is small."""
    return max(1, min(1024, 100_000 // (layout.size + layout.gates.size // 8)))


def roots(layout: Layout, boxes: Array) -> Batch:
    lower, upper = (np.full((len(boxes), layout.size), end) for end in (-np.inf, np.inf))
    lower[:, : layout.inputs], upper[:, : layout.inputs] = layout.lower[boxes], layout.upper[boxes]
    return Batch(lower, upper, np.zeros((len(boxes), layout.gates.size), dtype=np.int8), boxes)


def settle(layout: Layout, batch: Batch) -> Array:
    """Let bounds, atoms and the condition narrow each other, in place. Returns where nothing is left."""
    lower, upper, truth, _ = batch
    atoms = truth[:, : len(layout.atom_positions)]
    empty = np.zeros(len(lower), dtype=bool)
    for _ in range(8):
        _impose(layout, batch)
        seen = layout.decide(lower[:, layout.atom_positions], upper[:, layout.atom_positions])
        empty |= (seen * atoms < 0).any(axis=1)
        np.sign(atoms + seen, out=atoms)
        before = atoms.copy()
        empty |= layout.gates.propagate(truth)
        if (before == atoms)[~empty].all():
            break
    else:
        _impose(layout, batch)
    return np.asarray(empty | (lower > upper).any(axis=1))


def _impose(layout: Layout, batch: Batch) -> None:
    lower, upper, truth, box = batch
    at = layout.atom_positions
    truth = truth[:, : len(at)]
    rows, atoms = np.nonzero((truth > 0) & (lower[:, at] < layout.floor))
    np.maximum.at(lower, (rows, at[atoms]), layout.floor[atoms])
    rows, atoms = np.nonzero((truth < 0) & (upper[:, at] > layout.ceiling))
    np.minimum.at(upper, (rows, at[atoms]), layout.ceiling[atoms])
    for index in layout.steps:
        step, argument = layout.spans[index], layout.spans[layout.graph.nodes[index].sources[0]]
        np.maximum(lower[:, argument], 0, out=lower[:, argument], where=lower[:, step] > 0)
        np.minimum(
            upper[:, argument], -layout.grain[argument], out=upper[:, argument], where=upper[:, step] < 1
        )
    if layout.two_valued.any():
        least, most = layout.lower[box], layout.upper[box]
        low, high = lower[:, : layout.inputs], upper[:, : layout.inputs]
        raised, lowered = (
            layout.two_valued & (low > least) & (low < most),
            layout.two_valued & (high < most) & (high > least),
        )
        low[raised], high[lowered] = most[raised], least[lowered]
        for members in layout.groups:  # last, since `Corners.gain` relies on settled groups
            on, possible = low[:, members], high[:, members]
            high[:, members] = np.minimum(possible, 1 - (on.sum(axis=2, keepdims=True) - on))
            low[:, members] = np.maximum(on, 1 - (possible.sum(axis=2, keepdims=True) - possible))


def narrow(layout: Layout, batch: Batch) -> tuple[Array, Enclosure]:
    """Tighten a settled batch through the network, in place. Returns where nothing is left."""
    lower, upper = batch.lower, batch.upper
    known = {index: (lower[:, span].copy(), upper[:, span].copy()) for index, span in layout.spans.items()}

    def wanted(index: int, bounds: Range) -> Array | None:
        """The elements behind atoms that intervals leave open."""
        check_time("bounding the network")  # one pass through a large network is long
        if (span := layout.spans.get(index)) is None:
            return None
        (atoms,) = np.nonzero((span.start <= layout.atom_positions) & (layout.atom_positions < span.stop))
        if not len(atoms):
            return None
        elements = layout.atom_positions[atoms] - span.start
        rows, which = np.nonzero(
            (bounds[0][:, elements] < layout.surely[atoms]) & (bounds[1][:, elements] > layout.never[atoms])
        )
        mask = np.zeros(bounds[0].shape, dtype=bool)
        mask[rows, elements[which]] = True
        return mask

    clauses = [family for family in layout.clauses if (batch.truth[:, family.slots] < 0).any()]
    corners = Corners(layout.groups, clauses, batch.truth) if layout.groups or clauses else None
    enclosure = Enclosure(layout.rounding, known, wanted, corners)
    defined = enclosure.defined[:, None]
    for index, span in layout.spans.items():
        np.copyto(lower[:, span], enclosure.ranges[index][0], where=defined)
        np.copyto(upper[:, span], enclosure.ranges[index][1], where=defined)
    empty = settle(layout, batch)
    if _clip(layout, batch, enclosure):
        empty |= settle(layout, batch)
    # Narrower inputs serve later substitutions. The rounding errors were sized for the wider box.
    enclosure.ranges[0] = lower[:, : layout.inputs], upper[:, : layout.inputs]
    return empty, enclosure


def _clip(layout: Layout, batch: Batch, enclosure: Enclosure) -> bool:
    """Cut off the inputs at which a line under some atom's value already exceeds its upper bound."""
    changed = False
    lower, upper = batch.lower[:, : layout.inputs], batch.upper[:, : layout.inputs]
    for index in sorted({node for node, _ in layout.graph.outputs} & enclosure.forms.keys()):
        boxes, elements, signs, weights, offsets = enclosure.forms[index]
        at = layout.spans[index].start + elements
        limit = np.where(signs > 0, batch.upper[boxes, at], -batch.lower[boxes, at])
        low, high = (end[boxes] for end in enclosure.ranges[0])
        with np.errstate(all="ignore"):
            room = limit - enclosure.least(weights, offsets, boxes, whole_box=True)
            reach = (room[:, None] * (1 + 2.0**-48) + 1e-200) / np.abs(weights)
            rows, inputs = np.nonzero((reach < high - low) & enclosure.defined[boxes, None] & (weights != 0))
        reach, rising = reach[rows, inputs], weights[rows, inputs] > 0
        np.minimum.at(upper, (boxes[rows], inputs), np.where(rising, _up(low[rows, inputs] + reach), np.inf))
        np.maximum.at(
            lower, (boxes[rows], inputs), np.where(rising, -np.inf, -_up(reach - high[rows, inputs]))
        )
        changed |= len(rows) > 0
    return changed


def _up(values: Array) -> Array:
    return np.asarray(np.nextafter(values, np.inf))


class Cut(NamedTuple):
    """The outcome of `cut`. The subproblem is empty where `least` is positive."""

    least: Array
    weights: Array
    lines: Mapping[int, Lines]
    trace: dict[int, Array]


def cut(
    layout: Layout, batch: Batch, enclosure: Enclosure, rows: Array, factors: Array, slopes: Array
) -> Cut:
    """Add up the bounds of some rows, with any factors, and see whether the sum is impossible.

    Both arrays are (rows, positions). A positive factor takes the lower bound, so the sum of
    factor · (bound − value) is at most 0 at every violation. A slope between 0 and 1 chooses the line under
    the relu whose argument is at that position; a negative one leaves the usual line.
    """
    with np.errstate(all="ignore"):
        terms = np.zeros(factors.shape)
        which, at = np.nonzero(factors)
        taken = factors[which, at]
        terms[which, at] = taken * np.where(
            taken > 0, batch.lower[rows[which], at], batch.upper[rows[which], at]
        )
        offsets = terms.sum(axis=1) - (layout.size + 4) * 2.0**-52 * np.abs(terms).sum(axis=1)
        used = np.zeros(layout.size, dtype=bool)
        used[at] = True
        pending = {
            index: -factors[:, span] for index, span in layout.spans.items() if index and used[span].any()
        }
        pending[0] = -factors[:, : layout.inputs]
        lines = {}
        for index, usual in enclosure.lines.items():
            node = layout.graph.nodes[index]
            lines[index] = Lines(*(part.take(rows, 0) for part in usual))
            if isinstance(node, Unary) and node.function == "relu":
                lines[index] = with_low_slope(node, lines[index], slopes[:, layout.spans[node.sources[0]]])
        trace: dict[int, Array] = {}
        weights, offsets = enclosure.substitute(pending, rows, offsets, lines, trace)
        least = enclosure.least(weights, offsets, rows)
    return Cut(np.where(enclosure.defined[rows] & np.isfinite(least), least, -np.inf), weights, lines, trace)


def split(layout: Layout, batch: Batch, choices: Array) -> Batch:
    """Two parts that cover each subproblem; those of row r are rows 2r and 2r + 1.

    A choice is a position or, counting on from the last position, a slot of the gates. The argument of a relu or step
    is split at 0 if that lies inside its range, and any other value in the middle.
    """
    parts = batch.take(np.repeat(np.arange(len(choices)), 2))
    (rows,) = np.nonzero(choices >= layout.size)
    for side, value in enumerate((-1, 1)):
        parts.truth[2 * rows + side, choices[rows] - layout.size] = value
    (rows,) = np.nonzero(choices < layout.size)
    at = choices[rows]
    lower, upper = batch.lower[rows, at], batch.upper[rows, at]
    with np.errstate(invalid="ignore"):
        middle = np.nan_to_num(lower / 2 + upper / 2, nan=0, posinf=0, neginf=0)
    middle[layout.kinked[at] & (lower < 0) & (upper > 0)] = 0
    above, below = snap(middle, middle, layout.grain[at])
    parts.upper[2 * rows, at] = np.minimum(below, upper)
    parts.lower[2 * rows + 1, at] = np.maximum(above, lower)
    return parts
