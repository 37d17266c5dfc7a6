"""Formulas prepared for repeated evaluation.

Each bound variable has an axis, counted from the last so that inner formulas broadcast against outer ones.
An atom is stored apart from the names of its variables: `F(x, y)` and `F(y, x)` are one table, read two ways.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nesyformal.errors import InputError
from nesyformal.logic.first_order_tree import (
    Atom,
    Binding,
    Comparison,
    Connective,
    FirstOrderFormula,
    Term,
    Variable,
)


class Individuals(NamedTuple):
    """A variable: `part` of the data called `sort`, laid along `axis`."""

    sort: str
    part: int
    axis: int


class Call(NamedTuple):
    symbol: str
    arguments: tuple["Call | Individuals", ...]


@dataclass(frozen=True)
class Lookup:
    """Table number `table`, whose own axis k belongs at `axes[k]`."""

    table: int
    axes: tuple[int, ...]

    @cached_property
    def in_place(self) -> bool:
        return self.axes == tuple(reversed(range(len(self.axes))))


@dataclass(frozen=True)
class Join:
    kind: str
    operands: tuple["Step", ...]


@dataclass(frozen=True)
class Aggregate:
    kind: str
    sorts: tuple[str, ...]  # along its axes, innermost first
    depth: int  # the number of axes in its body
    body: "Step"


Step = Lookup | Join | Aggregate


class Plan:
    """`widths` gives the number of tensors in each sort whose data is a tuple: its variables move together."""

    def __init__(
        self, formulas: Sequence[FirstOrderFormula], widths: Mapping[str, int], free: Sequence[Binding] = ()
    ):
        self._widths = widths
        self.tables: dict[Call, int] = {}
        self.sorts: dict[str, None] = {}
        scope, self.free_sorts = self._bind(free, 0)
        self.steps = [self._step(formula, scope, len(self.free_sorts)) for formula in formulas]

    def _bind(
        self, bindings: Sequence[Binding], depth: int
    ) -> tuple[dict[str, Individuals], tuple[str, ...]]:
        scope: dict[str, Individuals] = {}
        sorts: list[str] = []
        for variable, stated in bindings:
            sort = stated or variable
            self.sorts[sort] = None
            part = sum(other.sort == sort for other in scope.values()) % self._widths.get(sort, 1)
            if not part:
                sorts.append(sort)
            latest = max(axis for axis, other in enumerate(sorts) if other == sort)
            scope[variable] = Individuals(sort, part, depth + latest)
        for sort in sorts:
            if sum(other.sort == sort for other in scope.values()) % (width := self._widths.get(sort, 1)):
                raise InputError(
                    f"{sort!r} is a tuple of {width} tensors", f"bind {width} variables to it at once"
                )
        return scope, tuple(reversed(sorts))

    def _step(self, formula: FirstOrderFormula, scope: dict[str, Individuals], depth: int) -> Step:
        if isinstance(formula, Connective):
            return Join(
                formula.kind, tuple(self._step(operand, scope, depth) for operand in formula.operands)
            )
        if isinstance(formula, Atom | Comparison):
            own_axes: dict[int, int] = {}

            def planned(term: Term) -> Call | Individuals:
                if not isinstance(term, Variable):
                    return Call(term.symbol, tuple(map(planned, term.arguments)))
                bound = scope[term.name]
                return bound._replace(axis=own_axes.setdefault(bound.axis, len(own_axes)))

            symbol = formula.predicate if isinstance(formula, Atom) else formula.operator
            call = Call(symbol, tuple(map(planned, formula.arguments)))
            return Lookup(self.tables.setdefault(call, len(self.tables)), tuple(own_axes))
        inner, sorts = self._bind(formula.bindings, depth)
        depth += len(sorts)
        return Aggregate(formula.kind, sorts, depth, self._step(formula.body, scope | inner, depth))
