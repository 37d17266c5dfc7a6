"""Finds factors and slopes for a cut, by gradient ascent on its bound (as in α,β-CROWN, Wang et al., 2021).

The gradient needs no second pass backwards: it is the value of the relaxed network at the worst corner.
"""

from typing import NamedTuple

import numpy as np

from nesyformal.evidence.bounds import SLOPE_STEPS
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.graph import Array, Linear, Unary
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.subproblems import Batch, Cut, cut

AT_LOWER, AT_UPPER = 1, 2  # bits: this bound came from a split, so it tells more than the network does
# First steps: of a slope, of an atom's factor, and of a split's factor relative to its neuron's coefficient.
_SLOPE_RATE, _ATOM_RATE, _SPLIT_RATE = 0.3, 0.2, 0.15
_DECAY = 0.9


class Tuned(NamedTuple):
    """For each row, the best bound found, and what gave it."""

    least: Array
    factors: Array
    slopes: Array  # in steps of 1 / SLOPE_STEPS; negative for the usual line
    weights: Array  # on the inputs
    trace: dict[int, Array]

    def take(self, rows: Array) -> "Tuned":
        trace = {index: coefficients[rows] for index, coefficients in self.trace.items()}
        return Tuned(self.least[rows], self.factors[rows], self.slopes[rows], self.weights[rows], trace)

    def improve(self, rows: Array, other: "Tuned") -> None:
        """Keep whichever of `other`'s bounds, one for each of `rows`, are better."""
        (better,) = np.nonzero(other.least > self.least[rows])
        for kept, new in zip(self[:4], other[:4]):
            kept[rows[better]] = new[better]
        for index, coefficients in other.trace.items():
            if index not in self.trace:
                self.trace[index] = np.zeros((len(self.least), coefficients.shape[1]))
            self.trace[index][rows[better]] = coefficients[better]


def active_bounds(layout: Layout, batch: Batch, pins: Array) -> tuple[Array, Array]:
    """(rows, 2, positions): the lower and upper bounds that atoms impose, and those that splits do."""
    at = layout.atom_positions
    by_atoms = np.zeros((len(pins), 2, layout.size), dtype=bool)
    for side, imposed in enumerate(
        (
            (batch.truth[:, : len(at)] > 0) & (batch.lower[:, at] == layout.floor),
            (batch.truth[:, : len(at)] < 0) & (batch.upper[:, at] == layout.ceiling),
        )
    ):
        rows, atoms = np.nonzero(imposed & (at >= layout.inputs))
        by_atoms[rows, side, at[atoms]] = True
    by_splits = np.stack([pins & AT_LOWER, pins & AT_UPPER], axis=1) > 0
    for index in layout.steps:  # what is said of a step counts for its argument
        step, argument = layout.spans[index], layout.spans[layout.graph.nodes[index].sources[0]]
        for marks in (by_atoms, by_splits):
            marks[:, :, argument] |= marks[:, :, step]
            marks[:, :, step] = False
    by_splits[:, :, : layout.inputs] = by_atoms[:, :, : layout.inputs] = False
    return by_atoms, by_splits & ~by_atoms


def tune(
    layout: Layout,
    batch: Batch,
    enclosure: Enclosure,
    rows: Array,
    pins: Array,
    start: tuple[Array, Array],
    rounds: int,
) -> Tuned:
    """`pins` and `start`, the factors and slopes that served the parent, have a row for each of `rows`."""
    part = batch.take(rows)
    by_atoms, by_splits = active_bounds(layout, part, pins)
    (bounded,) = np.nonzero((by_atoms | by_splits).any(axis=(0, 1)))
    by_atoms, by_splits = by_atoms[:, :, bounded], by_splits[:, :, bounded]
    sides = np.array([[1.0], [-1.0]])
    limits = np.where(
        by_atoms | by_splits, np.stack([part.lower[:, bounded], part.upper[:, bounded]], axis=1), 0
    )
    sizes = np.maximum(start[0][:, None, bounded] * sides, 0) * (by_atoms | by_splits)
    # The atoms' factors are made to add up to 1. Any that the parent had no use for gets a fresh chance.
    total = (sizes * by_atoms).sum(axis=(1, 2), keepdims=True)
    sizes = _normalised(
        sizes / np.where(total > 1e-4 * sizes.sum(axis=(1, 2), keepdims=True), total, 1) + by_atoms * 0.02,
        by_atoms,
    )

    unstable = layout.rectified & (part.lower < 0) & (part.upper > 0)
    (bent,) = np.nonzero(unstable.any(axis=0))
    unstable = unstable[:, bent]
    shares = np.where(
        start[1][:, bent] >= 0, start[1][:, bent], SLOPE_STEPS * (part.upper > -part.lower)[:, bent]
    )

    factors, slopes = np.zeros((len(rows), layout.size)), np.full((len(rows), layout.size), -1.0)
    best: Tuned | None = None
    live = np.arange(len(rows))
    drift, vigour, tilt = np.zeros(sizes.shape), np.zeros(sizes.shape), np.zeros(shares.shape)
    for step in range(rounds + 1):
        factors[:, bounded] = (sizes[:, 0] - sizes[:, 1]).astype(np.float32)
        slopes[:, bent] = np.where(unstable, shares.round(), -1)
        result = cut(layout, batch, enclosure, rows[live], factors, slopes / SLOPE_STEPS)
        if best is None:
            best = Tuned(result.least, factors.copy(), slopes.copy(), result.weights, result.trace)
            scale = _typical_coefficient(layout, result.trace, len(rows))[:, None, bounded] * _SPLIT_RATE
            scale = np.where(by_atoms, _ATOM_RATE, scale) * (by_atoms | by_splits)
        else:
            best.improve(live, Tuned(result.least, factors, slopes, result.weights, result.trace))
        keep = ~(best.least[live] > 0)
        if step == rounds or not keep.any():
            break
        values, pull = _relaxed_values(layout, enclosure, rows[live], result)
        gradient = (limits - values[:, None, bounded]) * sides
        # The atoms' factors add up to 1, so only their differences matter.
        gradient -= by_atoms * (gradient * sizes * by_atoms).sum(axis=(1, 2), keepdims=True)
        drift = 0.6 * drift + 0.4 * gradient
        vigour = 0.9 * vigour + 0.1 * gradient**2
        tilt = 0.6 * tilt + pull[:, bent]
        rate = _DECAY**step
        move = drift / (1 - 0.6 ** (step + 1)) / (np.sqrt(vigour / (1 - 0.9 ** (step + 1))) + 1e-300)
        sizes = _normalised(np.maximum(sizes + rate * scale * np.nan_to_num(move), 0), by_atoms)
        shares = np.clip(
            shares + rate * _SLOPE_RATE * SLOPE_STEPS * np.sign(np.nan_to_num(tilt)), 0, SLOPE_STEPS
        )
        if not keep.all():
            live, sizes, shares = live[keep], sizes[keep], shares[keep]
            drift, vigour, tilt, scale = drift[keep], vigour[keep], tilt[keep], scale[keep]
            limits, by_atoms, unstable = limits[keep], by_atoms[keep], unstable[keep]
            factors, slopes = factors[keep], slopes[keep]
    assert best is not None
    return best


def _normalised(sizes: Array, by_atoms: Array) -> Array:
    sizes = sizes + by_atoms * 1e-9
    total = (sizes * by_atoms).sum(axis=(1, 2), keepdims=True)
    return np.where(by_atoms, sizes / np.maximum(total, 1e-300), sizes)


def _typical_coefficient(layout: Layout, trace: dict[int, Array], count: int) -> Array:
    """A factor on a neuron's argument matters when it is about as large as the coefficient on the neuron."""
    typical = np.full((count, layout.size), 1e-3)
    for index, coefficients in trace.items():
        if not isinstance(node := layout.graph.nodes[index], Linear):
            size = np.abs(coefficients)
            for source in node.sources:
                typical[:, layout.spans[source]] = size + size.mean(axis=1, keepdims=True)
    return typical


def worst_shares(layout: Layout, weights: Array, upper: Array) -> Array:
    """The corner at which weights · input is least: 0 for the lower end of each input, 1 for the upper."""
    shares = (weights < 0).astype(np.float64)
    for members in layout.groups:
        cost = np.where(upper[:, members] > 0, weights[:, members], np.inf)
        shares[:, members] = cost.argmin(axis=2)[..., None] == np.arange(members.shape[1])
    return shares


def _relaxed_values(layout: Layout, enclosure: Enclosure, rows: Array, result: Cut) -> tuple[Array, Array]:
    """By position: the relaxed network's values at the worst corner, and the gradient for each slope."""
    lower, upper = (end[rows] for end in enclosure.ranges[0])
    values = [lower + worst_shares(layout, result.weights, upper) * (upper - lower)]
    flat, pull = np.zeros((len(rows), layout.size)), np.zeros((len(rows), layout.size))
    for index, node in enumerate(layout.graph.nodes[1:], 1):
        arguments = [values[source] for source in node.sources]
        if isinstance(node, Linear):
            value = np.broadcast_to(node.bias, (len(rows), node.size))
            for argument, weights in zip(arguments, node.matrices):
                value = value + argument @ weights.T
        elif isinstance(node, Unary):
            line, x = result.lines[index], arguments[0]
            coefficients = result.trace.get(index, 0.0)
            value = line.high_slope * x + line.high_offset
            value += (coefficients > 0) * (line.low_slope * x + line.low_offset - value)
            pull[:, layout.spans[node.sources[0]]] += np.maximum(coefficients, 0) * x
        else:
            left, right, error = (part[rows] for part in enclosure.tangent(index))
            value = (
                right * arguments[0]
                + left * (arguments[1] - right)
                - np.sign(result.trace.get(index, 0)) * error
            )
        values.append(value)
        if index in layout.spans:
            flat[:, layout.spans[index]] = value
    return flat, pull
