"""Splits the input domain, always where most mass is still undecided."""

from collections.abc import Callable
from fractions import Fraction
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from nesyformal.claims.fidelity.cells import FINEST, Cells
from nesyformal.claims.fidelity.scales import Masses, Scales
from nesyformal.claims.fidelity.tally import BOUND, LIST, MAX_CELLS, encode
from nesyformal.clock import seconds_left
from nesyformal.compilation.compiler import compile_circuit
from nesyformal.context import Context
from nesyformal.search.feedforward.rules import example
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.graph import Array

_LISTED_INPUTS = 4  # with this few free, weighing the points is cheaper than bounding the halves
_LISTED_WORK = 2**27  # points times neurons, up to which drawn outputs are not worth bounding
_PATIENCE = 2**25  # cells times neurons, spent on a tighter bound once the verdict is known
_MOST_OPEN = 2**26  # cells times inputs
_SEARCH_SHARE = 0.4  # of the time; the judge weighs the leaves again, and all is lost if it cannot finish


class _Open(NamedTuple):
    node: Array
    choice: Array  # the input to split on
    good: Array
    bad: Array
    admitted: Array


class Partition:
    def __init__(self, context: Context, scales: Scales):
        self._context, self._scales = context, scales
        self._flat = compile_circuit(context.circuit, scales.roots, scales.variables)
        self._size = scales.batch_size(self._flat)
        self._neurons = sum(node.size for node in scales.problem.graph.nodes) + self._flat.edges // 8
        self._totals = np.zeros(3)
        self._changes: list[tuple[Array, Array, Array]] = []  # nodes, their codes, and their first children
        self._nodes = self._work = 0
        self._worst: tuple[float, Cells | None] = (0.0, None)

    def argument(
        self, decided: Callable[[float, float, float], bool], tolerance: float | None
    ) -> dict[str, Any]:
        """`decided` takes the three masses. With no `tolerance`, only an exact answer ends the search."""
        witness = example(self._context)
        deadline = monotonic() + _SEARCH_SHARE * seconds_left()
        cells = self._scales.space.whole()
        roots, listed = len(cells.box), _LISTED_INPUTS
        if not self._scales.exact and self._points(cells) * self._neurons <= _LISTED_WORK:
            listed, tolerance = cells.start.shape[1], None
        cells, pending = self._add(cells)
        while len(cells.box) and monotonic() < deadline:
            good, bad, admitted = self._totals
            close = tolerance is not None and (
                admitted - good - bad <= tolerance * admitted or self._work > _PATIENCE
            )
            if (
                (close and decided(good, bad, admitted))
                or cells.start.size > _MOST_OPEN
                or self._nodes > MAX_CELLS // 2
            ):
                break
            count = min(len(cells.box), max(self._size // 4, min(len(cells.box) // 4, 16 * self._size)))
            order = np.argpartition(pending.good + pending.bad - pending.admitted, count - 1)
            new = self._expand(cells.take(order[:count]), _take(pending, order[:count]), listed)
            cells = Cells(*map(np.concatenate, zip(cells.take(order[count:]), new[0])))
            pending = _Open(*map(np.concatenate, zip(_take(pending, order[count:]), new[1])))
        levels = encode(self._levels(roots))
        return {
            "circuit": self._flat.to_json(),
            "cells": levels,
            "example": witness,
            "witness": self._witness(),
        }

    def _points(self, cells: Cells) -> float:
        free, space = cells.start < cells.stop, self._scales.space
        sizes = 2.0 ** np.minimum((free & ~space.grouped).sum(axis=1), 99)
        for group in space.groups:
            sizes *= np.maximum(free[:, group].sum(axis=1), 1)
        return float(sizes.sum()) if space.finite else np.inf

    def _expand(self, cells: Cells, pending: _Open, listed: int) -> tuple[Cells, _Open]:
        space = self._scales.space
        self._totals -= [part.sum() for part in pending[2:]]
        free = cells.start < cells.stop
        small = (free.sum(axis=1) <= listed) & ~(free & ~space.two_valued).any(axis=1)
        for points in space.points(cells.take(small), self._size):
            self._weigh(points, True)
        first = self._nodes + 2 * (np.cumsum(~small) - 1)
        self._changes.append((pending.node, np.where(small, LIST, pending.choice), first))
        return self._add(space.split(cells.take(~small), pending.choice[~small]))

    def _add(self, cells: Cells) -> tuple[Cells, _Open]:
        """Number and weigh new cells, and return those that are worth splitting."""
        parts = [(np.zeros(0, np.int64), *np.zeros((3, 0)), np.zeros(0, bool))]
        for chunk in cells.chunks(self._size):
            masses, enclosures = self._weigh(chunk, False)
            widths = chunk.stop - chunk.start
            unfinished = (masses.good + masses.bad < masses.admitted).astype(bool) & (widths > FINEST).any(
                axis=1
            )
            scores = np.where(widths > FINEST, _influence(enclosures) + 1e-9 * widths, -1)
            parts.append((scores.argmax(axis=1), *(part.astype(float) for part in masses), unfinished))
        *columns, kept = map(np.concatenate, zip(*parts))
        nodes = self._nodes + np.arange(len(kept))
        self._nodes += len(kept)
        return cells.take(kept), _take(_Open(nodes, *columns), kept)

    def _weigh(self, cells: Cells, points: bool) -> tuple[Masses, list[Enclosure]]:
        masses, enclosures = self._scales.weigh(self._flat, cells, points)
        self._totals += [float(part.sum()) for part in masses]
        self._work += len(cells.box) * self._neurons
        shares = _bad_shares(masses)
        if shares.max() > self._worst[0]:
            self._worst = shares.max(), cells.take(np.array([shares.argmax()]))
        return masses, enclosures

    def _levels(self, roots: int) -> list[Array]:
        codes, first = np.full(self._nodes, BOUND), np.zeros(self._nodes, np.int64)
        for changed, chosen, children in self._changes:
            codes[changed], first[changed] = chosen, children
        levels = []
        nodes: Array = np.arange(roots)
        while len(nodes):
            levels.append(codes[nodes])
            nodes = (first[nodes[codes[nodes] >= 0], None] + [0, 1]).ravel()
        return levels

    def _witness(self) -> list[Any] | None:
        """A point of the cell with the greatest share of non-models, with inputs false where that is as bad."""
        worst, space = self._worst[1], self._scales.space
        if worst is None:
            return None
        cell = worst
        while (free := (cell.start < cell.stop) & space.two_valued).any():
            halves = space.split(cell, free.argmax(axis=1))
            # A half's own bounds can be looser than the whole's, and would lose the trail.
            masses, _ = self._scales.weigh(self._flat, halves, within=worst)
            cell = halves.take(np.array([_bad_shares(masses).argmax()]))
        box = self._scales.problem.domain.boxes[cell.box[0]]
        point = []
        for low, high, start, stop in zip(
            box.lower, box.upper, cell.start[0].tolist(), cell.stop[0].tolist()
        ):
            middle = low + (high - low) * Fraction(start + stop) / 2
            rounded = Fraction(float(np.float32(middle)))
            point.append(str(rounded if self._scales.problem.float32 and low <= rounded <= high else middle))
        return [int(cell.box[0]), point]


def _take(pending: _Open, rows: Array) -> _Open:
    return _Open(*(part[rows] for part in pending))


def _bad_shares(masses: Masses) -> Array:
    return np.asarray(masses.bad / np.where(masses.admitted > 0, masses.admitted, 1), dtype=float)


def _influence(enclosures: list[Enclosure]) -> Array:
    """How far each input can move the lines that bound the outputs."""
    scores: Any = 0.0
    for enclosure in enclosures:
        lower, upper = enclosure.ranges[0]
        slopes = np.zeros(lower.shape)
        for node in {node for node, _ in enclosure.rounding.graph.outputs} & enclosure.forms.keys():
            np.add.at(
                slopes, enclosure.forms[node].boxes, np.nan_to_num(np.abs(enclosure.forms[node].weights))
            )
        scores = scores + slopes * (upper - lower)
    return np.asarray(scores)
