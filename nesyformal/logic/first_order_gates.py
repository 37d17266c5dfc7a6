"""Grounds a sentence to gates. Each subformula becomes one flat table over just its own free variables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import repeat
from math import prod
from typing import Any, NamedTuple

from nesyformal.circuit import FALSE, TRUE, Circuit, at_least
from nesyformal.clock import check_time
from nesyformal.errors import InputError
from nesyformal.logic.first_order_structure import Element, Structure, Undefined
from nesyformal.logic.first_order_tree import Atom, Connective, FirstOrderFormula, Quantifier, Term, Variable
from nesyformal.logic.formula import GATES

MAX_INSTANCES = 5_000_000  # of one subformula

Leaf = str | bool | Undefined
Axis = tuple[int, int]  # the depth at which a variable is bound, and the size of its range
Scope = Mapping[str, tuple[Axis, Sequence[Element]]]


class _Table(NamedTuple):
    axes: tuple[Axis, ...]  # outermost variable first, so the one to quantify next varies fastest
    cells: list[Any]

    def over(self, axes: Sequence[Axis]) -> list[Any]:
        """The cells, repeated along the axes that the table lacks."""
        cells, block = self.cells, 1
        for axis in reversed(axes):
            if axis not in self.axes:
                cells = [
                    cell for at in range(0, len(cells), block) for cell in cells[at : at + block] * axis[1]
                ]
            block *= axis[1]
        return cells


def _joint_axes(tables: Sequence[_Table]) -> tuple[Axis, ...]:
    axes = tuple(sorted({axis for table in tables for axis in table.axes}))
    if (size := prod(length for _, length in axes)) > MAX_INSTANCES:
        cause = f"a subformula has {size:,} instances, over the limit of {MAX_INSTANCES:,}"
        raise InputError(cause, "move quantifiers inwards, or use smaller sorts")
    return axes


def _pointwise(function: Callable[[Any, Any], Any], first: Any, tables: Sequence[_Table]) -> _Table:
    check_time("grounding a sentence")
    axes = _joint_axes(tables)
    rows = zip(*[table.over(axes) for table in tables]) if tables else [()]
    return _Table(axes, list(map(function, repeat(first), rows)))


def _rule(circuit: Circuit, literals: Sequence[int]) -> int:
    return -circuit.all_of((*literals[:-1], -literals[-1]))


class Grounding:
    """The ground atoms of a sentence are found once; `literal` then builds its gates in any circuit."""

    def __init__(self, structure: Structure, sentence: FirstOrderFormula):
        self.structure = structure
        self.sentence = sentence
        self._leaves: list[_Table] = []  # in the order in which `_gates` meets them
        self._visit(sentence, {}, 0)

    def leaves(self) -> Iterator[Leaf]:
        return (cell for table in self._leaves for cell in table.cells)

    def _visit(self, formula: FirstOrderFormula, scope: Scope, depth: int) -> _Table:
        """Gives a table without cells, so that one too large is refused before any gate is built."""
        if isinstance(formula, Connective):
            return _Table(_joint_axes([self._visit(item, scope, depth) for item in formula.operands]), [])
        if isinstance(formula, Quantifier):
            inner = dict(scope)
            for axis, (variable, sort) in zip(self._bound(formula, depth), formula.bindings):
                inner[variable] = axis, self.structure.range_of(sort)
            body = self._visit(formula.body, inner, depth + len(formula.bindings))
            return _Table(tuple(axis for axis in body.axes if axis[0] < depth), [])
        terms = [self._term(term, scope) for term in formula.arguments]
        if isinstance(formula, Atom):
            self._leaves.append(_pointwise(self.structure.atom, formula.predicate, terms))
        else:
            self._leaves.append(_pointwise(self.structure.compare, formula.operator, terms))
        return self._leaves[-1]

    def _term(self, term: Term, scope: Scope) -> _Table:
        if isinstance(term, Variable):
            axis, values = scope[term.name]
            return _Table((axis,), list(values))
        return _pointwise(
            self.structure.apply, term.symbol, [self._term(each, scope) for each in term.arguments]
        )

    def _bound(self, quantifier: Quantifier, depth: int) -> list[Axis]:
        ranges = [self.structure.range_of(binding.sort) for binding in quantifier.bindings]
        return list(enumerate(map(len, ranges), depth))

    def literal(self, circuit: Circuit, atoms: Mapping[Any, int]) -> int:
        """An undefined atom is false unless `atoms` has it."""
        constants = {True: TRUE, False: FALSE}
        leaves = (
            _Table(
                axes, [atoms[c] if type(c) is str else constants.get(c) or atoms.get(c, FALSE) for c in cells]
            )
            for axes, cells in self._leaves
        )
        return self._gates(circuit, self.sentence, leaves, 0).cells[0]  # type: ignore[no-any-return]

    def _gates(
        self, circuit: Circuit, formula: FirstOrderFormula, leaves: Iterator[_Table], depth: int
    ) -> _Table:
        if isinstance(formula, Connective) and formula.kind == "implies":
            # A rule is one gate, not two: that halves the memory of an axiom such as transitivity.
            left, head = formula.operands
            premises = left.operands if isinstance(left, Connective) and left.kind == "and" else (left,)
            return _pointwise(
                _rule, circuit, [self._gates(circuit, f, leaves, depth) for f in (*premises, head)]
            )
        if isinstance(formula, Connective):
            operands = [self._gates(circuit, item, leaves, depth) for item in formula.operands]
            return _pointwise(GATES[formula.kind], circuit, operands)
        if not isinstance(formula, Quantifier):
            return next(leaves)
        bound = self._bound(formula, depth)
        body = self._gates(circuit, formula.body, leaves, depth + len(bound))
        total = prod(size for _, size in bound)
        block = prod(axis[1] for axis in bound if axis in body.axes)
        least, most = formula.accepted(total)

        def reaches(count: int, cells: list[int]) -> int:
            """Each cell stands for the total / block tuples that differ only in variables that the body lacks."""
            needed = -(-count // (total // block))
            if needed in (1, block):
                return circuit.any_of(cells) if needed == 1 else circuit.all_of(cells)
            return FALSE if needed > block else at_least(circuit, [(1, cell) for cell in cells], needed)

        groups = (body.cells[at : at + block] for at in range(0, len(body.cells), block))
        cells = [circuit.all_of((reaches(least, group), -reaches(most + 1, group))) for group in groups]
        return _Table(tuple(axis for axis in body.axes if axis[0] < depth), cells)
