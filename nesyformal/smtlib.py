"""Builds SMT-LIB text over the reals without a solver, so that a judge can state an obligation.

Every compound term gets a name of its own, so the text grows with the number of operations.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Union

Operand = Union["Term", int, Fraction]


def _text(operand: Operand) -> str:
    if isinstance(operand, Term):
        return operand.name
    size = f"{abs(operand.numerator)}.0"
    size = size if operand.denominator == 1 else f"(/ {size} {operand.denominator}.0)"
    return f"(- {size})" if operand < 0 else size


@dataclass(frozen=True)
class Term:
    """A real term. Comparisons give the text of a condition."""

    script: "Script"
    name: str

    def __add__(self, other: Operand) -> "Term":
        return self.script.apply("+", self, other)

    def __sub__(self, other: Operand) -> "Term":
        return self.script.apply("-", self, other)

    def __rsub__(self, other: Operand) -> "Term":
        return self.script.apply("-", other, self)

    def __mul__(self, other: Operand) -> "Term":
        return self.script.apply("*", self, other)

    def __truediv__(self, other: Operand) -> "Term":
        return self.script.apply("/", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __le__(self, other: Operand) -> str:
        return f"(<= {self.name} {_text(other)})"

    def __lt__(self, other: Operand) -> str:
        return f"(< {self.name} {_text(other)})"

    def __ge__(self, other: Operand) -> str:
        return f"(>= {self.name} {_text(other)})"

    def __gt__(self, other: Operand) -> str:
        return f"(> {self.name} {_text(other)})"

    def equals(self, other: Operand) -> str:
        return f"(= {self.name} {_text(other)})"


def every(conditions: Iterable[str]) -> str:
    return f"(and true {' '.join(conditions)})"


def some(conditions: Iterable[str]) -> str:
    return f"(or false {' '.join(conditions)})"


def negated(condition: str) -> str:
    return f"(not {condition})"


class Script:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._terms: dict[str, Term] = {}

    def real(self, low: Operand | None = None, high: Operand | None = None) -> Term:
        """A new variable. A model gives its value under `name`, or leaves it out if any value will do."""
        variable = Term(self, f"x{len(self._lines)}")
        self._lines.append(f"(declare-const {variable.name} Real)")
        if low is not None:
            self.assume(variable >= low)
        if high is not None:
            self.assume(variable <= high)
        return variable

    def constant(self, value: int | Fraction) -> Term:
        return Term(self, _text(value))

    def apply(self, operator: str, *operands: Operand) -> Term:
        body = f"({operator} {' '.join(map(_text, operands))})"
        if body not in self._terms:
            self._terms[body] = term = Term(self, f"t{len(self._lines)}")
            self._lines.append(f"(define-fun {term.name} () Real {body})")
        return self._terms[body]

    def named(self, condition: str) -> str:
        """A short name for a condition that is used more than once."""
        name = f"c{len(self._lines)}"
        self._lines.append(f"(define-fun {name} () Bool {condition})")
        return name

    def choose(self, condition: str, then: Operand, otherwise: Operand) -> Term:
        return self.apply(f"ite {condition}", then, otherwise)

    def minimum(self, a: Term, b: Operand) -> Term:
        return self.choose(a <= b, a, b)

    def maximum(self, a: Term, b: Operand) -> Term:
        return self.choose(a <= b, b, a)

    def assume(self, condition: str) -> None:
        self._lines.append(f"(assert {condition})")

    def text(self, *conditions: str) -> str:
        """The script so far, with these further assertions."""
        return "\n".join([*self._lines, *(f"(assert {condition})" for condition in conditions)])
