"""The syntax tree of first-order logic, with counting and majority quantifiers."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from nesyformal.logic.formula import SYMBOLS

T = TypeVar("T")

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Variable:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Apply:
    """A function on terms. A constant or numeral has no arguments, and `x + 1` has the symbol `+`."""

    symbol: str
    arguments: tuple["Term", ...] = ()

    def __str__(self) -> str:
        if self.symbol in ARITHMETIC:
            return f"({self.arguments[0]} {self.symbol} {self.arguments[1]})"
        return applied(self.symbol, self.arguments)


Term = Variable | Apply


@dataclass(frozen=True)
class Atom:
    predicate: str
    arguments: tuple[Term, ...] = ()

    def __str__(self) -> str:
        return applied(self.predicate, self.arguments)


@dataclass(frozen=True)
class Comparison:
    operator: str  # = != < <= > >=
    arguments: tuple[Term, Term]

    def __str__(self) -> str:
        return f"{self.arguments[0]} {self.operator} {self.arguments[1]}"


@dataclass(frozen=True)
class Connective:
    kind: str  # as in `Formula`: true, false, not, and, or, xor, implies, iff
    operands: tuple["FirstOrderFormula", ...] = ()

    def __str__(self) -> str:
        texts = [str(item) if isinstance(item, Atom) else f"({item})" for item in self.operands]
        if self.kind == "not":
            return "~" + texts[0]
        return f" {SYMBOLS[self.kind]} ".join(texts) if texts else self.kind


class Binding(NamedTuple):
    variable: str
    sort: str | None = None  # the S of `x in S`

    def __str__(self) -> str:
        return f"{self.variable} in {self.sort}" if self.sort else self.variable


@dataclass(frozen=True)
class Quantifier:
    """With several variables it ranges over tuples. Only `exists` has a `relation` and a `number`."""

    kind: str  # forall, exists, majority
    bindings: tuple[Binding, ...]
    body: "FirstOrderFormula"
    relation: str = ">="  # >=, <= or =
    number: int = 1

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(binding.variable for binding in self.bindings)

    @property
    def counts(self) -> bool:
        """Whether it is more than a plain `forall` or `exists`."""
        return self.kind == "majority" or (self.relation, self.number) != (">=", 1)

    def accepted(self, total: int) -> tuple[int, int]:
        """It holds when the body does for least <= k <= most of `total` tuples. A majority is strict."""
        if self.kind != "exists":
            return (total if self.kind == "forall" else total // 2 + 1), total
        return 0 if self.relation == "<=" else self.number, total if self.relation == ">=" else self.number

    def __str__(self) -> str:
        count = f"{self.relation}{self.number}" if self.kind == "exists" and self.counts else ""
        count = "<0" if self.number < 0 else count
        return f"{self.kind}{count} {', '.join(map(str, self.bindings))}: {self.body}"


FirstOrderFormula = Atom | Comparison | Connective | Quantifier


def applied(symbol: str, arguments: Sequence[Any]) -> str:
    """`p(a,b)`: the one spelling of a ground atom or term."""
    return f"{symbol}({','.join(map(str, arguments))})" if arguments else symbol


def fold(
    formula: FirstOrderFormula,
    leaf: Callable[[Atom | Comparison], T],
    connect: Callable[[str, list[T]], T],
    quantify: Callable[[Quantifier, T], T],
) -> T:
    """Bottom up. The parser bounds the depth, so recursion is safe."""
    if isinstance(formula, Connective):
        return connect(formula.kind, [fold(item, leaf, connect, quantify) for item in formula.operands])
    if isinstance(formula, Quantifier):
        return quantify(formula, fold(formula.body, leaf, connect, quantify))
    return leaf(formula)


def fold_term(term: Term, variable: Callable[[str], T], apply: Callable[[str, list[T]], T]) -> T:
    if isinstance(term, Variable):
        return variable(term.name)
    return apply(term.symbol, [fold_term(argument, variable, apply) for argument in term.arguments])


def subformulas(formula: FirstOrderFormula) -> Iterator[FirstOrderFormula]:
    """Operands first, and the formula itself last."""
    if isinstance(formula, Connective):
        for operand in formula.operands:
            yield from subformulas(operand)
    elif isinstance(formula, Quantifier):
        yield from subformulas(formula.body)
    yield formula


def subterms(terms: Sequence[Term]) -> Iterator[Term]:
    for term in terms:
        if isinstance(term, Apply):
            yield from subterms(term.arguments)
        yield term


def free_variables(formula: FirstOrderFormula) -> tuple[str, ...]:
    """In order of first appearance."""
    names: list[str] = fold(
        formula,
        lambda leaf: [term.name for term in subterms(leaf.arguments) if isinstance(term, Variable)],
        lambda _, operands: [name for operand in operands for name in operand],
        lambda quantifier, body: [name for name in body if name not in quantifier.variables],
    )
    return tuple(dict.fromkeys(names))
