"""A real-valued network on many states, or boxes of states, at once."""

from fractions import Fraction
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from nesyformal.errors import Undecided
from nesyformal.graphs import acyclic_order
from nesyformal.networks.smooth import SQUASHING, SmoothNetwork

Array = NDArray[np.float64]

GRID = 2.0**30  # the ends of boxes are multiples of 1 / GRID, so that platforms agree on them
LARGEST = 2.0**100
_LIBM_ERROR = 2.0**-44  # hundreds of times that of any platform's tanh
_COARSE = 2**10  # a weight that is a multiple of 1 / _COARSE multiplies a box's end exactly ...
_EXACT_SUMS = 2.0**12  # ... and such products add exactly up to this size


class Arrays:
    """A state is a row. Each neuron's terms start with its bias, as a weight from an extra column of ones."""

    def __init__(self, network: SmoothNetwork):
        self.size = len(network.names)
        rows: list[list[tuple[int, int, int]]] = []
        for position, (unit, activation) in enumerate(zip(network.units, network.activations)):
            gain = Fraction(network.slope if activation in SQUASHING else 1)
            terms = (
                [(self.size, 0), (position, 1)] if unit is None else [(self.size, unit.bias), *zip(*unit[:2])]
            )
            top, bottom = (1, 1) if unit is None else (gain.numerator, gain.denominator * unit.scale)
            rows.append([(source, weight * top, bottom) for source, weight in terms])
        flat = [term for row in rows for term in row]
        ends = [end for both in set(network.ranges) for end in both if type(end) is not float]
        if any(abs(top) > bottom << 100 for _, top, bottom in flat) or any(
            abs(end) > LARGEST for end in ends
        ):
            raise Undecided("a weight or range is too large for floating point; scale the network down")
        self.sources = np.array([source for source, _, _ in flat])
        self.weights = np.array([top / bottom for _, top, bottom in flat])
        self.starts = np.array([0, *accumulate(map(len, rows))][:-1])
        self._coarse = np.array([all(top * _COARSE % bottom == 0 for _, top, bottom in row) for row in rows])
        self.slack = (max(map(len, rows)) + 8) * 2.0**-52
        self.held = np.array([unit is None for unit in network.units])
        reads = [[s for s, w in zip(*unit[:2]) if w] if unit else [] for unit in network.units]
        self.moving = np.ones(self.size, bool)  # on or below a cycle
        self.moving[acyclic_order(reads)] = False
        kinds = np.array(network.activations)
        self.two_valued = kinds == "step"
        self.step, self.tanh, self.sigmoid, self.relu = (
            (kinds == kind) & ~self.held for kind in ("step", "tanh", "sigmoid", "relu")
        )
        self.low, self.high = np.array(network.ranges, dtype=float).T
        # For each end of each neuron's range, the grid points just below and just above it.
        around = {both: [_around(end) for end in both] for both in set(network.ranges)}
        self.ends = np.array([around[both] for both in network.ranges]).transpose(1, 2, 0)

    def matrix(self, among: NDArray[np.bool_]) -> Array:
        """The weights between the marked neurons, slope included, with a row for the inputs of each."""
        marked, place = np.append(among, False), np.cumsum(among) - 1
        targets = np.repeat(np.arange(self.size), np.diff(self.starts, append=len(self.sources)))
        kept = marked[targets] & marked[self.sources]
        matrix = np.zeros((place[-1] + 1,) * 2)
        matrix[place[targets[kept]], place[self.sources[kept]]] = self.weights[kept]
        return matrix

    def gathered(self, states: Array, constant: float = 1.0) -> Array:
        return np.concatenate([states, np.full((len(states), 1), constant)], axis=1)[:, self.sources]

    def summed(self, terms: Array) -> Array:
        return np.add.reduceat(terms, self.starts, axis=1)

    def _activate(self, sums: Array, step_values: tuple[Array, Array]) -> Array:
        values = np.where(self.relu, np.maximum(sums, 0), sums)
        values[:, self.tanh] = np.tanh(sums[:, self.tanh])
        values[:, self.sigmoid] = (1 + np.tanh(sums[:, self.sigmoid] / 2)) / 2
        return np.where(self.step, np.where(sums >= 0, step_values[1], step_values[0]), values)

    def update(self, states: Array) -> Array:
        """Approximate: it only suggests where to look."""
        sums = self.summed(self.gathered(states) * self.weights)
        return self._activate(sums, (self.low, self.high)).clip(-LARGEST, LARGEST)

    def input_bounds(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Bounds on each neuron's input, slope included, over boxes whose ends are on the grid."""
        if not max(-lower.min(), upper.max()) <= LARGEST:
            raise Undecided("the network's values grow without bound, as far as intervals can tell")
        first, second = self.gathered(lower) * self.weights, self.gathered(upper) * self.weights
        size = self.summed(np.maximum(abs(first), abs(second)))
        error = np.where(self.held | (self._coarse & (size < _EXACT_SUMS)), 0, self.slack * size + 2.0**-900)
        return self.summed(np.minimum(first, second)) - error, self.summed(np.maximum(first, second)) + error

    def image(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Boxes that hold the successors of these."""
        least, most = self.input_bounds(lower, upper)
        error = np.where(self.tanh | self.sigmoid, _LIBM_ERROR, 0)
        middle = np.where(self.sigmoid, 0.5, 0)
        low = self._activate(least, (self.ends[0, 0], self.ends[1, 0])) - error
        high = self._activate(most, (self.ends[0, 1], self.ends[1, 1])) + error
        low = np.where((error > 0) & (least >= 0), np.maximum(low, middle), low)
        high = np.where((error > 0) & (most <= 0), np.minimum(high, middle), high)
        low, high = np.floor(low * GRID) / GRID, np.ceil(high * GRID) / GRID
        return np.maximum(low, self.ends[0, 0]), np.minimum(high, self.ends[1, 1])

    def steepest(self, lower: Array, upper: Array) -> Array:
        """Bounds on each activation's slope over boxes; infinite for a step that may switch."""
        least, most = self.input_bounds(lower, upper)
        nearest = np.maximum(np.maximum(least, -most), 0)
        slopes = np.ones_like(least)
        slopes = np.where(self.tanh, 1 - np.tanh(nearest) ** 2 + 4 * _LIBM_ERROR, slopes)
        slopes = np.where(self.sigmoid, (1 - np.tanh(nearest / 2) ** 2) / 4 + _LIBM_ERROR, slopes)
        slopes = np.where(self.relu & (most <= 0), 0, slopes)
        return np.where(self.step, np.where((least < 0) & (most >= 0), np.inf, 0), slopes)

    def slope_spread(self, lower: Array, upper: Array) -> Array:
        """How far below a finite `steepest` a slope may be. Neither tanh nor σ has a curvature above 1."""
        least, most = self.input_bounds(lower, upper)
        kinked = self.relu & (least < 0) & (most > 0)
        return np.where(self.tanh | self.sigmoid, most - least, kinked) + 16 * _LIBM_ERROR


def _around(value: float | Fraction) -> tuple[float, float]:
    if isinstance(value, float):
        return value, value
    grid = int(GRID)
    below, above = Fraction(value * grid // 1, grid), Fraction(-(-value * grid // 1), grid)
    low, high = float(below), float(above)
    return (
        low if low <= below else float(np.nextafter(low, -np.inf)),
        high if high >= above else float(np.nextafter(high, np.inf)),
    )
