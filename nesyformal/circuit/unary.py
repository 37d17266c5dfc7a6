"""Rational numbers that depend on a circuit's inputs, as tables over a few unary counters.

Arithmetic on a table is plain integer arithmetic and makes no gate, however long the weights are. Gates are
made only where a table is compared or counted. These constructions are part of the certificate format.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import gcd, prod
from typing import NamedTuple, TypeVar

from nesyformal.circuit.gates import FALSE, TRUE, Circuit

T = TypeVar("T")

Axis = tuple[int, ...]  # each literal implies the one before it; the level is how many are true


class Tabled(NamedTuple):
    """The entry at the axes' levels, over `denominator`. The last axis runs fastest."""

    axes: tuple[Axis, ...]
    entries: tuple[int, ...]
    denominator: int = 1


def tabled(axes: Sequence[Axis], entries: Sequence[int], denominator: int = 1) -> Tabled:
    """In lowest terms, and without axes if it is constant."""
    if entries.count(entries[0]) == len(entries):
        axes, entries = (), entries[:1]
    common = gcd(denominator, *entries)
    reduced = entries if common == 1 else [entry // common for entry in entries]
    return Tabled(tuple(axes), tuple(reduced), denominator // common)


def constant(value: int | Fraction) -> Tabled:
    return Tabled((), (value.numerator,), value.denominator)


def axes_of(tables: Iterable[Tabled]) -> tuple[Axis, ...]:
    return tuple(dict.fromkeys([axis for table in tables for axis in table.axes]))


def cells(axes: Iterable[Axis]) -> int:
    return prod([len(axis) + 1 for axis in axes])


def spread(table: Tabled, axes: tuple[Axis, ...]) -> Sequence[int]:
    """The entries of `table` laid out over `axes`, which include its own."""
    if table.axes == axes:
        return table.entries
    strides = {axis: cells(table.axes[position + 1 :]) for position, axis in enumerate(table.axes)}
    offsets = [0]
    for axis in axes:
        stride = strides.get(axis, 0)
        steps = [level * stride for level in range(len(axis) + 1)]
        offsets = [offset + step for offset in offsets for step in steps]
    return list(map(table.entries.__getitem__, offsets))


def masks(entries: Iterable[T]) -> dict[T, int]:
    """For each distinct entry, a bit for each cell that holds it."""
    found: dict[T, int] = {}
    for cell, entry in enumerate(entries):
        found[entry] = found.get(entry, 0) | 1 << cell
    return found


class Unary:
    """The gates. A *ladder* is a table with at most one axis and ascending entries."""

    def __init__(self, circuit: Circuit):
        self.circuit = circuit
        self.where = cache(self._where)
        self.ladder = cache(self._ladder)
        self._counted = cache(self._count_one_more)
        self._at_least = cache(self._band)

    def _where(self, axes: tuple[Axis, ...], mask: int) -> int:
        """The literal for: the axes point at a cell whose bit is set in `mask`."""
        if not mask or mask.bit_count() == cells(axes):
            return TRUE if mask else FALSE
        rungs, width = (TRUE, *axes[0], FALSE), cells(axes[1:])
        rows = [mask >> level * width & (1 << width) - 1 for level in range(len(rungs) - 1)]
        cases = []
        for level, row in enumerate(rows):
            if row and (level == 0 or rows[level - 1] != row):
                # Widening each case over the rows that contain it keeps a monotone table monotone.
                start, end = level, level + 1
                while start and not row & ~rows[start - 1]:
                    start -= 1
                while end < len(rows) and not row & ~rows[end]:
                    end += 1
                cases.append(self.circuit.all_of((rungs[start], -rungs[end], self.where(axes[1:], row))))
        return self.circuit.any_of(cases)

    def positive(self, table: Tabled) -> int:
        return self.where(table.axes, masks([entry > 0 for entry in table.entries]).get(True, 0))

    def _ladder(self, table: Tabled) -> Tabled:
        """The same number as a ladder."""
        if not table.axes:
            return table
        if len(table.axes) == 1:
            axis, entries = table.axes[0], table.entries
            if entries[0] > entries[-1]:
                axis, entries = tuple([-rung for rung in reversed(axis)]), entries[::-1]
            if all(lower <= higher for lower, higher in pairwise(entries)):
                steps = [(b, rung) for (a, b), rung in zip(pairwise(entries), axis) if a != b]
                return _climbing(entries[0], steps, table.denominator)
        by_value = masks(table.entries)
        floor, *values = sorted(set(table.entries))
        steps, reached = [], 0
        for value in reversed(values):
            reached |= by_value[value]
            steps.append((value, self.where(table.axes, reached)))
        return _climbing(floor, steps[::-1], table.denominator)

    def greatest(self, cases: Iterable[tuple[int, int]], floor: int, denominator: int) -> Tabled:
        """A ladder for the greatest of `floor` and the values whose literal is true."""
        by_value: dict[int, list[int]] = {}
        for value, literal in cases:
            if value > floor:
                by_value.setdefault(value, []).append(literal)
        steps, reached = [], FALSE
        for value in sorted(by_value, reverse=True):
            reached = self.circuit.any_of((reached, *by_value[value]))
            steps.append((value, reached))
        return _climbing(floor, steps[::-1], denominator)

    def count(self, literals: Sequence[int]) -> Tabled:
        """How many are true. Lists with a common start, and a list and its negation, share their gates."""
        open_literals = [literal for literal in literals if abs(literal) != TRUE]
        sign = -1 if open_literals and open_literals[0] < 0 else 1
        axis: Axis = ()
        for literal in open_literals:
            axis = self._counted(axis, sign * literal)
        certain = literals.count(TRUE)
        return tabled([axis], range(certain, certain + len(axis) + 1)[::sign])

    def _count_one_more(self, axis: Axis, literal: int) -> Axis:
        return tuple([self._rung(below, same, literal) for below, same in pairwise((TRUE, *axis, FALSE))])

    def _rung(self, below: int, same: int, literal: int) -> int:
        return self.circuit.any_of((same, self.circuit.all_of((below, literal))))

    def at_least(self, literals: Sequence[int], need: int) -> int:
        """One rung of `count`, without the gates that only the others need."""
        open_literals = tuple([literal for literal in literals if abs(literal) != TRUE])
        need -= literals.count(TRUE)
        if not 0 < need <= len(open_literals):
            return TRUE if need <= 0 else FALSE
        if open_literals[0] > 0:
            return self._at_least(open_literals, need)
        return -self._at_least(tuple([-literal for literal in open_literals]), len(open_literals) + 1 - need)

    def _band(self, literals: tuple[int, ...], need: int) -> int:
        rungs = [TRUE] + [FALSE] * need
        for seen, literal in enumerate(literals, 1):
            for level in range(min(seen, need), max(0, need - 1 - len(literals) + seen), -1):
                rungs[level] = self._rung(rungs[level - 1], rungs[level], literal)
        return rungs[need]


def _climbing(floor: int, steps: Iterable[tuple[int, int]], denominator: int) -> Tabled:
    """From ascending values, each with the literal for reaching it, less the values that are never taken."""
    by_rung = {TRUE: floor}
    for value, rung in steps:
        while rung in by_rung:  # all the rungs between two equal ones are equal too
            by_rung.popitem()
        if rung != FALSE:
            by_rung[rung] = value
    return tabled([tuple(by_rung)[1:]], list(by_rung.values()), denominator)


def rungs_of(ladder: Tabled, denominator: int) -> list[tuple[int, int]]:
    """Each value of a ladder, over a multiple of its denominator, with the literal for reaching it."""
    scale = denominator // ladder.denominator
    literals = (TRUE, *ladder.axes[0]) if ladder.axes else (TRUE,)
    return [(entry * scale, literal) for entry, literal in zip(ladder.entries, literals, strict=True)]
