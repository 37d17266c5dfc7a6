"""The arithmetic of small networks as gates: exact while a number takes few values, else an enclosure.

A `Quantity` is two functions of the circuit's inputs, between which the true number lies on every input.
Only `_coarse` and `_added` round, and always outwards.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import lcm
from operator import add, sub
from typing import NamedTuple, TypeVar

from nesyformal.circuit.gates import FALSE, TRUE
from nesyformal.circuit.unary import (
    Axis,
    Tabled,
    Unary,
    axes_of,
    cells,
    constant,
    masks,
    rungs_of,
    spread,
    tabled,
)
from nesyformal.clock import check_time
from nesyformal.errors import Undecided

T = TypeVar("T")

MAX_GATES = 2_000_000  # with the solver's copy, under 2 GB
MAX_CELLS = 20_000_000  # in all the tables that are kept

_CELLS_PER_LEVEL = 256
_FEW_SWITCHES = 6
_FEW_COUNTERS = 8
DOWN, UP = -1, 1


class TooLarge(Undecided):
    pass


class Quantity(NamedTuple):
    low: Tabled
    high: Tabled

    @property
    def exact(self) -> bool:
        return self.low is self.high or self.low == self.high


def exactly(table: Tabled) -> Quantity:
    return Quantity(table, table)


ZERO = exactly(constant(0))
Row = tuple[int, ...]
Terms = tuple[tuple[int, Quantity], ...]


class Arithmetic:
    """`levels` is about how many values a number may take before it is rounded."""

    def __init__(self, unary: Unary, levels: int):
        self.circuit = unary.circuit
        self.unary = unary
        self.levels = levels
        self.max_cells = _CELLS_PER_LEVEL * levels
        self.linear = cache(self._linear)
        self.parts = cache(self._parts)
        self.product = cache(self._product)
        self.mean = cache(self._mean)
        self.ladders = cache(self._ladders)
        self._cells = 0

    def _linear(self, terms: Terms, bias: int, denominator: int, activation: str) -> Quantity:
        """activation((bias + the sum of weight × quantity) / denominator). All activations are monotone."""
        self._check_resources()
        lows = [(weight, each.low if weight > 0 else each.high) for weight, each in terms]
        highs = [(weight, each.high if weight > 0 else each.low) for weight, each in terms]
        low, rounded = self._sum(lows, bias, denominator, activation, DOWN)
        self._cells += len(low.entries)
        if not rounded and lows == highs:
            return exactly(low)
        return Quantity(low, self._sum(highs, bias, denominator, activation, UP)[0])

    def _parts(self, terms: Terms, bias: int, denominator: int) -> Sequence[Quantity]:
        """The same sum in parts, if it is too large for a table. A later activation may then spare the rounding."""
        groups = [list(terms)]
        if cells(axes_of([table for _, each in terms for table in each])) > self.max_cells:
            groups = _nested(terms, lambda term: axes_of(term[1]))
        return [
            self.linear(tuple(group), 0 if number else bias, denominator, "identity")
            for number, group in enumerate(groups)
        ]

    def sum(self, parts: Iterable[Quantity]) -> Quantity:
        return self.linear(tuple([(1, part) for part in parts]), 0, 1, "identity")

    def _sum(
        self, terms: list[tuple[int, Tabled]], bias: int, denominator: int, activation: str, direction: int
    ) -> tuple[Tabled, bool]:
        varying = [table for _, table in terms if table.axes]
        if len(varying) <= _FEW_SWITCHES and all(len(set(table.entries)) == 2 for table in varying):
            # Logic done by neurons then gives the very gates that a formula gives. But switches on one axis
            # lose their link, and the cells that cannot occur would add values to any other kind of unit.
            switches = [self.unary.ladder(table) for _, table in terms]
            if activation in ("clip", "step") or cells(axes_of(switches)) < cells(axes_of(varying)):
                terms = [(weight, switch) for (weight, _), switch in zip(terms, switches)]
        if cells(axes_of([table for _, table in terms])) <= self.max_cells:
            return _activated(_combined(terms, bias, denominator), activation), False
        groups = _nested(terms, lambda term: term[1].axes)
        parts = [_combined(group, 0 if number else bias, denominator) for number, group in enumerate(groups)]
        total, rounded = self._added(parts, activation, direction)
        return _activated(total, activation), rounded

    def _added(self, parts: list[Tabled], activation: str, direction: int) -> tuple[Tabled, bool]:
        """A sum that is right wherever the activation is not flat, and on the same flat part elsewhere."""
        unit = lcm(*[part.denominator for part in parts])
        columns = [[entry * (unit // part.denominator) for entry in part.entries] for part in parts]
        floor, ceiling = _window(activation, unit)
        least, most = sum(map(min, columns)), sum(map(max, columns))
        for number, column in enumerate(columns):
            least, most = least - min(column), most - max(column)
            columns[number] = column = _clamped(column, floor, ceiling, least, most)
            least, most = least + min(column), most + max(column)
        rounded = not _few_sums(columns, floor, ceiling, self.levels)
        if rounded:
            step = _step(sum([max(column) - min(column) for column in columns]), self.levels)
            columns = [_rounded(column, step, direction) for column in columns]
        ladders = [
            rungs_of(self.unary.ladder(tabled(part.axes, column, unit)), unit)
            for part, column in zip(parts, columns)
        ]
        total = constant(0)
        for number, ladder in enumerate(ladders, 1):
            self._check_resources()
            rest = ladders[number:]
            least, most = sum([rungs[0][0] for rungs in rest]), sum([rungs[-1][0] for rungs in rest])
            pairs = [(a + b, (first, second)) for a, first in rungs_of(total, unit) for b, second in ladder]
            values = _clamped([value for value, _ in pairs], floor, ceiling, least, most)
            cases = [
                (value, self.circuit.all_of(both))
                for value, (_, both) in zip(values, pairs)
                if value > values[0]
            ]
            total = self.unary.greatest(cases, values[0], unit)
        return total, rounded

    def _coarse(self, table: Tabled, direction: int) -> Tabled:
        """A ladder of about `levels` values at most."""
        if len(set(table.entries)) > self.levels:
            step = _step(max(table.entries) - min(table.entries), self.levels)
            table = tabled(table.axes, _rounded(table.entries, step, direction), table.denominator)
        return self.unary.ladder(table)

    def _ladders(self, quantity: Quantity) -> Quantity:
        return Quantity(self._coarse(quantity.low, DOWN), self._coarse(quantity.high, UP))

    def summands(self, members: Sequence[tuple[int, Quantity]]) -> list[Quantity]:
        """Parts that add up to the members whose literal is true: counts, where members take few values."""
        members = [member for member in members if member[0] != FALSE]
        if all(each.exact for _, each in members):
            tables = [(gate, each.low) for gate, each in members]
            uses = Counter([axis for _, table in tables for axis in table.axes])
            common = tuple([axis for axis, count in uses.items() if 2 * count > len(members)])
            for shared in dict.fromkeys([(), common]):
                if (counts := self._counts(tables, shared)) is not None:
                    return list(map(exactly, counts))
        return [self._gated(gate, each) for gate, each in members]

    def _counts(self, members: Sequence[tuple[int, Tabled]], shared: tuple[Axis, ...]) -> list[Tabled] | None:
        """Here a value is a row: a table over the `shared` axes. None if the members have too many."""
        unit, width = lcm(*[table.denominator for _, table in members]), cells(shared)
        certain = zero = (0,) * width
        counted: dict[tuple[Row, int], list[int]] = {}  # by the amount, and which value of a member adds it
        for gate, table in members:
            own = tuple([axis for axis in table.axes if axis not in shared])
            if width * cells(own) > max(self.max_cells, len(table.entries)):
                return None
            entries = [entry * (unit // table.denominator) for entry in spread(table, (*own, *shared))]
            rows = [tuple(entries[start : start + width]) for start in range(0, len(entries), width)]
            if len(set(rows)) > _FEW_COUNTERS:
                return None
            by_row = masks(rows)
            base = zero if zero in by_row else max(by_row, key=lambda row: by_row[row].bit_count())
            if gate == TRUE:
                certain = tuple(map(add, certain, base))
            elif base != zero:
                counted.setdefault((base, -1), []).append(gate)
            for number, (row, mask) in enumerate(by_row.items()):
                if row != base:
                    key = tuple(map(sub, row, base)), number * (len(by_row) > 2)
                    counted.setdefault(key, []).append(
                        self.circuit.all_of((gate, self.unary.where(own, mask)))
                    )
            if len(counted) > _FEW_COUNTERS:
                return None
        factors = [(tabled(shared, row, unit), self.unary.count(each)) for (row, _), each in counted.items()]
        if any(cells(axes_of(pair)) > self.max_cells for pair in factors):
            return None
        return [*[_multiplied(*pair) for pair in factors], tabled(shared, certain, unit)]

    def _gated(self, gate: int, quantity: Quantity) -> Quantity:
        def gated(table: Tabled) -> Tabled:
            axes = tuple(dict.fromkeys([(gate,), *table.axes]))
            entries = spread(table, axes)
            half = len(entries) // 2
            return tabled(axes, [0] * half + list(entries[half:]), table.denominator)

        if gate == TRUE:
            return quantity
        return exactly(gated(quantity.low)) if quantity.exact else Quantity(*map(gated, quantity))

    def _mean(self, members: Terms) -> list[Quantity]:
        """As parts of a sum. The mean of nothing is 0."""
        parts = self.summands(members)
        count = self.unary.count([gate for gate, _ in members])
        unit = lcm(*filter(None, count.entries))
        share = exactly(tabled(count.axes, [entry and unit // entry for entry in count.entries], unit))
        return [self.product(part, share) for part in ([self.sum(parts)] if count.axes else parts)]

    def maximum(self, members: Sequence[tuple[int, Quantity]]) -> Quantity:
        """Of the members whose literal is true. The maximum of nothing is 0."""
        members = [*members, (-self.circuit.any_of([gate for gate, _ in members]), ZERO)]
        gates = [gate for gate, _ in members if gate != FALSE]
        sides = zip(*[self.ladders(each) for gate, each in members if gate != FALSE])
        return Quantity(*[self.highest(gates, ladders) for ladders in sides])

    def highest(self, gates: Sequence[int], ladders: Sequence[Tabled]) -> Tabled:
        """One of the gates must be true."""
        self._check_resources()
        unit = lcm(*[ladder.denominator for ladder in ladders])
        cases = [
            (value, self.circuit.all_of((gate, reached)))
            for gate, ladder in zip(gates, ladders, strict=True)
            for value, reached in rungs_of(ladder, unit)
        ]
        return self.unary.greatest(cases, min(cases)[0], unit)

    def _product(self, left: Quantity, right: Quantity) -> Quantity:
        self._check_resources()
        if cells(axes_of([*left, *right])) > self.max_cells:
            left, right = self.ladders(left), self.ladders(right)
        self._cells += cells(axes_of([*left, *right]))
        if left.exact and right.exact:
            return exactly(_multiplied(left.low, right.low))
        corners = [_multiplied(a, b) for a in dict.fromkeys(left) for b in dict.fromkeys(right)]
        if min(right.low.entries) >= 0 and right.exact:
            return Quantity(corners[0], corners[-1])
        gates = [TRUE] * len(corners)
        return self.hull(gates, [exactly(corner) for corner in corners])

    def hull(self, gates: Sequence[int], members: Sequence[Quantity]) -> Quantity:
        """Encloses every member whose gate is true, as one must be."""
        low = self.highest(gates, [self._coarse(negated(each.low), UP) for each in members])
        return Quantity(negated(low), self.highest(gates, [self._coarse(each.high, UP) for each in members]))

    def _check_resources(self) -> None:
        check_time("building the network's circuit")
        if len(self.circuit.operands) > MAX_GATES or self._cells > MAX_CELLS:
            raise TooLarge("the network's circuit outgrew the memory allowed for it")


def _nested(terms: Iterable[T], axes: Callable[[T], Sequence[Axis]]) -> list[list[T]]:
    """Groups in which the first term has every axis of the others."""
    groups: dict[frozenset[Axis], list[T]] = {}
    for term in sorted(terms, key=lambda term: -len(axes(term))):
        own = frozenset(axes(term))
        groups.setdefault(next((wider for wider in groups if own <= wider), own), []).append(term)
    return list(groups.values())


def negated(table: Tabled) -> Tabled:
    return table._replace(entries=tuple([-entry for entry in table.entries]))


def _multiplied(left: Tabled, right: Tabled) -> Tabled:
    axes = axes_of([left, right])
    entries = [a * b for a, b in zip(spread(left, axes), spread(right, axes))]
    return tabled(axes, entries, left.denominator * right.denominator)


def _combined(terms: Sequence[tuple[int, Tabled]], bias: int, denominator: int) -> Tabled:
    axes = axes_of([table for _, table in terms])
    unit = lcm(*[table.denominator for _, table in terms])
    scaled = [(weight * (unit // table.denominator), table) for weight, table in terms]
    start = bias * unit + sum([weight * table.entries[0] for weight, table in scaled if not table.axes])
    totals = [start] * cells(axes)
    for weight, table in scaled:
        if table.axes:
            totals = [total + weight * entry for total, entry in zip(totals, spread(table, axes))]
    return tabled(axes, totals, unit * denominator)


def _window(activation: str, unit: int) -> tuple[int | None, int | None]:
    """The numerators below and above which the activation is flat."""
    return {"identity": (None, None), "relu": (0, None), "clip": (0, unit), "step": (-1, 0)}[activation]


def _activated(table: Tabled, activation: str) -> Tabled:
    if activation == "identity":
        return table
    if activation == "step":
        return tabled(table.axes, [int(entry >= 0) for entry in table.entries])
    entries = _clamped(list(table.entries), *_window(activation, table.denominator), 0, 0)
    return tabled(table.axes, entries, table.denominator)


def _clamped(values: list[int], floor: int | None, ceiling: int | None, least: int, most: int) -> list[int]:
    """Merge the values that leave a sum outside the window whatever is added, from `least` to `most`."""
    if floor is not None:
        lowest = floor - most
        values = [value if value > lowest else lowest for value in values]
    if ceiling is not None:
        highest = ceiling - least
        values = [value if value < highest else highest for value in values]
    return values


def _few_sums(columns: list[list[int]], floor: int | None, ceiling: int | None, limit: int) -> bool:
    sums, least, most = {0}, sum(map(min, columns)), sum(map(max, columns))
    for column in map(set, columns):
        if len(column) > limit:
            return False
        least, most = least - min(column), most - max(column)
        sums = set(_clamped([a + b for a in sums for b in column], floor, ceiling, least, most))
        if len(sums) > limit:
            return False
    return True


def _step(span: int, levels: int) -> int:
    return max(1, -(-span // levels))


def _rounded(values: Sequence[int], step: int, direction: int) -> list[int]:
    """To a grid through the value nearest 0, which stays exact: it is that of an absent neighbour."""
    origin = min(values, key=abs)
    if direction == DOWN:
        return [value - (value - origin) % step for value in values]
    return [value + (origin - value) % step for value in values]
