"""The truth of a first-order formula in one labelled graph or string, and in all of one size at once."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from nesyformal.circuit import FALSE, TRUE
from nesyformal.circuit.unary import Unary
from nesyformal.clock import check_time
from nesyformal.logic.first_order_tree import (
    ARITHMETIC,
    ORDERS,
    Atom,
    Comparison,
    Connective,
    FirstOrderFormula,
    Quantifier,
    Term,
    Variable,
    free_variables,
)
from nesyformal.logic.formula import GATES, TRUTH

EDGE = ("E", "edge")
BIT = "bit"
ENDS = ("first", "last", "n")

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "=": operator.eq,
    "!=": operator.ne,
    **ORDERS,
    **ARITHMETIC,
}

Scope = dict[str, int]
Evaluator = Callable[[Scope], int]


class Structure(NamedTuple):
    """Truth values, or literals. Lists count from 0, but to a formula the elements are 1 to `size`."""

    size: int
    labels: Mapping[str, Sequence[int]]
    edges: Sequence[Sequence[int]] = ()


class Semantics(ABC):
    """Turns a formula into closures. A quantifier is evaluated once for each value of its free variables."""

    false: int
    true: int

    def __init__(self, structure: Structure):
        self.structure = structure

    @abstractmethod
    def connect(self, kind: str, values: list[int]) -> int: ...

    @abstractmethod
    def between(self, values: list[int], least: int, most: int) -> int: ...

    def of(self, formula: FirstOrderFormula) -> Evaluator:
        if isinstance(formula, Quantifier):
            return self._quantifier(formula)
        if isinstance(formula, Connective):
            return self._connective(formula)
        return self._leaf(formula)

    def _term(self, term: Term) -> Evaluator:
        if isinstance(term, Variable):
            return operator.itemgetter(term.name)
        if term.arguments:
            apply, (left, right) = _OPERATORS[term.symbol], map(self._term, term.arguments)
            return lambda scope: apply(left(scope), right(scope))
        value = (
            1 if term.symbol == "first" else self.structure.size if term.symbol in ENDS else int(term.symbol)
        )
        return lambda _: value

    def _leaf(self, leaf: Atom | Comparison) -> Evaluator:
        (_, labels, edges), false, true = self.structure, self.false, self.true
        first, second = self._term(leaf.arguments[0]), self._term(leaf.arguments[-1])
        if isinstance(leaf, Comparison):
            compare = _OPERATORS[leaf.operator]
            return lambda scope: true if compare(first(scope), second(scope)) else false
        if len(leaf.arguments) == 1:
            column = dict(enumerate(labels[leaf.predicate], 1))
            return lambda scope: column.get(first(scope), false)
        if leaf.predicate == BIT:
            return lambda scope: true if _bit(first(scope), second(scope)) else false
        return lambda scope: edges[first(scope) - 1][second(scope) - 1]

    def _connective(self, formula: Connective) -> Evaluator:
        kind, operands = formula.kind, list(map(self.of, formula.operands))
        deciding = {"and": self.false, "implies": self.false, "or": self.true}.get(kind)
        if deciding is None:
            return lambda scope: self.connect(kind, [operand(scope) for operand in operands])
        guard, *rest = operands
        decided = self.false if kind == "and" else self.true

        def guarded(scope: Scope) -> int:
            value = guard(scope)
            if type(value) is int and value == deciding:  # it may be an array
                return decided
            return self.connect(kind, [value, *[each(scope) for each in rest]])

        return guarded

    def _quantifier(self, formula: Quantifier) -> Evaluator:
        body, free, bound = self.of(formula.body), free_variables(formula), formula.variables
        elements = range(1, self.structure.size + 1)
        known: dict[tuple[int, ...], int] = {}

        def quantified(scope: Scope) -> int:
            key = tuple([scope[name] for name in free])
            if key not in known:
                inner, values = dict(scope), []
                for leading in product(elements, repeat=len(bound) - 1):
                    check_time("evaluating the formula")
                    inner.update(zip(bound, leading))
                    for inner[bound[-1]] in elements:
                        values.append(body(inner))
                known[key] = self.between(values, *formula.accepted(len(values)))
            return known[key]

        return quantified


def _bit(number: int, place: int) -> bool:
    return number >= 0 and 0 < place <= number.bit_length() and bool(number >> place - 1 & 1)


class Truth(Semantics):
    """By plain evaluation."""

    false, true = 0, 1

    def connect(self, kind: str, values: list[int]) -> int:
        return TRUTH[kind](values)  # type: ignore[no-any-return]

    def between(self, values: list[int], least: int, most: int) -> int:
        return int(least <= sum(values) <= most)


class Gates(Semantics):
    """As a literal, over a structure of literals."""

    false, true = FALSE, TRUE

    def __init__(self, structure: Structure, unary: Unary):
        super().__init__(structure)
        self.unary = unary

    def connect(self, kind: str, values: list[int]) -> int:
        return GATES[kind](self.unary.circuit, values)

    def between(self, values: list[int], least: int, most: int) -> int:
        return self.unary.circuit.all_of(
            (self.unary.at_least(values, least), -self.unary.at_least(values, most + 1))
        )
