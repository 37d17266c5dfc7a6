"""Parts of an input domain, under the uniform distribution on each of its boxes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nesyformal.errors import confirm
from nesyformal.tensor.graph import Array
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.problem import float32_below, round_down, round_up

# A real range is halved at most this often, so that its ends stay exact in float32.
FINEST = 2.0**-23


class Cells(NamedTuple):
    """`start` and `stop` say where in its box's range each input lies, from 0 to 1."""

    box: Array
    start: Array
    stop: Array
    halvings: Array  # splits so far, other than within one-hot groups

    def take(self, rows: Array | slice) -> "Cells":
        return Cells(*(part[rows] for part in self))

    def chunks(self, size: int) -> Iterator["Cells"]:
        return (self.take(slice(first, first + size)) for first in range(0, len(self.box), size))


class Space:
    def __init__(self, layout: Layout):
        self._layout = layout
        domain = layout.problem.domain
        self.groups = [np.array(group) for group in domain.one_hot]
        self.two_valued = layout.two_valued
        self.grouped = np.isin(np.arange(layout.inputs), [k for group in domain.one_hot for k in group])
        ends = np.array([(box.lower, box.upper) for box in domain.boxes], dtype=object).swapaxes(0, 1)
        self._varies = np.asarray(ends[0] < ends[1], dtype=bool)
        self.finite = not (self._varies & ~self.two_valued).any()
        if not self.finite:
            self._ends_down, self._ends_up = np.vectorize(round_down)(ends), np.vectorize(round_up)(ends)

    def whole(self) -> Cells:
        count = len(self._varies)
        stop = self._varies.astype(np.float32)
        return self._settled(Cells(np.arange(count), np.zeros_like(stop), stop, np.zeros(count, np.int64)))

    def split(self, cells: Cells, inputs: Array) -> Cells:
        """The two halves of each cell along its input; those of row r are rows 2r and 2r + 1."""
        rows = np.arange(len(inputs))
        start, stop = cells.start[rows, inputs], cells.stop[rows, inputs]
        confirm((stop - start > FINEST).all(), "a cell is split on an input that is fixed")
        parts = cells.take(np.repeat(rows, 2))
        parts.stop[2 * rows, inputs] = np.where(self.two_valued[inputs], 0, (start + stop) / 2)
        parts.start[2 * rows + 1, inputs] = np.where(self.two_valued[inputs], 1, (start + stop) / 2)
        parts.halvings[:] += np.repeat(~self.grouped[inputs], 2)
        return self._settled(parts)

    def points(self, cells: Cells, size: int) -> Iterator[Cells]:
        """Every point of some cells that have no real range, in batches of at most `size`."""
        pending = list(cells.chunks(size))
        while pending:
            cells = pending.pop()
            free = cells.start < cells.stop
            confirm(not (free & ~self.two_valued).any(), "the points of a real range cannot be listed")
            larger = np.asarray(free.any(axis=1))
            if not larger.all():
                yield cells.take(~larger)
            if larger.any():
                pending += self.split(cells.take(larger), free[larger].argmax(axis=1)).chunks(size)

    def bounds(self, cells: Cells) -> tuple[Array, Array]:
        """The inputs' values, rounded outwards."""
        least, most = self._layout.lower[cells.box], self._layout.upper[cells.box]
        lower = np.where(self.two_valued & (cells.start == 1), most, least)
        upper = np.where(self.two_valued & (cells.stop == 0), least, most)
        if self.finite:
            return lower, upper
        start, stop, box = cells.start.astype(np.float64), cells.stop.astype(np.float64), cells.box
        margin = 2.0**-50 * np.maximum(-least, most) + 1e-300
        low = self._ends_down[0, box] * (1 - start) + self._ends_down[1, box] * start - margin
        high = self._ends_up[0, box] * (1 - stop) + self._ends_up[1, box] * stop + margin
        if self._layout.problem.float32:
            low, high = float32_below(low), -float32_below(-high)
        real = ~self.two_valued & self._varies[box]
        return np.where(real, np.maximum(low, least), lower), np.where(real, np.minimum(high, most), upper)

    def _settled(self, cells: Cells) -> Cells:
        """A raised member of a one-hot group lowers the others, and the last one left is raised."""
        for group in self.groups:
            start, stop = cells.start[:, group], cells.stop[:, group]
            stop = np.where(start.any(axis=1, keepdims=True), start, stop)
            cells.stop[:, group] = stop
            cells.start[:, group] = np.where(stop.sum(axis=1, keepdims=True) == 1, stop, start)
        return cells
