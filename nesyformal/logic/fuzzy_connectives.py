"""Fuzzy connectives, written once for fractions, SMT terms and tensors.

Negation is 1 − x in every family, a <-> b is (a -> b) & (b -> a), and a ^ b is its negation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from nesyformal.errors import InputError, suggest
from nesyformal.logic.formula import Formula

FAMILIES = ("min-max", "godel", "lukasiewicz", "product")
IMPLICATIONS = ("residuum", "material")

_SPELLINGS = {"gödel": "godel", "goedel": "godel", "łukasiewicz": "lukasiewicz", "zadeh": "min-max"}


class Algebra(NamedTuple):
    """What the connectives need of degrees, beyond +, −, × and /. Each operand is a degree, never an int."""

    constant: Callable[[int], Any]
    minimum: Callable[[Any, Any], Any]
    maximum: Callable[[Any, Any], Any]
    if_at_most: Callable[[Any, Any, Any, Any], Any]  # (a, b, then, otherwise)


EXACT = Algebra(Fraction, min, max, lambda a, b, then, otherwise: then if a <= b else otherwise)


@dataclass(frozen=True)
class Connectives:
    """A t-norm with its dual. Implication is its residuum, or with `material`, ~a | b."""

    family: str = "min-max"
    material: bool = True

    @staticmethod
    def named(family: str = "min-max", implication: str | None = None) -> "Connectives":
        """By default implication is material for min-max and the residuum for the others."""
        name = _SPELLINGS.get(family.lower(), family.lower())
        if name not in FAMILIES:
            raise InputError(f"unknown connectives {family!r}", suggest(family, FAMILIES))
        if implication is not None and implication not in IMPLICATIONS:
            raise InputError(f"unknown implication {implication!r}", suggest(implication, IMPLICATIONS))
        material = name == "min-max" if implication is None else implication == "material"
        if name in ("min-max", "godel"):
            name = "min-max" if material else "godel"
        return Connectives(name, material or name == "lukasiewicz")  # where the two implications agree

    def degree(self, formula: Formula, atom: Callable[[str], Any], algebra: Algebra = EXACT) -> Any:
        return formula.fold(atom, lambda kind, operands: self.connect(kind, operands, algebra))

    def connect(self, kind: str, operands: list[Any], algebra: Algebra = EXACT) -> Any:
        """`kind` is a connective as `Formula.fold` names it."""
        if not operands:
            return algebra.constant(int(kind in ("true", "and")))
        if kind == "not":
            return 1 - operands[0]
        if kind in ("and", "or"):
            join = self._both if kind == "and" else self._either
            while len(operands) > 1:  # in pairs, since solvers are slow on deep terms
                odd = operands[len(operands) & ~1 :]
                operands = [join(a, b, algebra) for a, b in zip(operands[::2], operands[1::2])] + odd
            return operands[0]
        a, b = operands
        if kind == "implies":
            return self._implies(a, b, algebra)
        same = self._both(self._implies(a, b, algebra), self._implies(b, a, algebra), algebra)
        return same if kind == "iff" else 1 - same

    def _both(self, a: Any, b: Any, algebra: Algebra) -> Any:
        if self.family == "lukasiewicz":
            return algebra.maximum(a + b - 1, algebra.constant(0))
        return a * b if self.family == "product" else algebra.minimum(a, b)

    def _either(self, a: Any, b: Any, algebra: Algebra) -> Any:
        if self.family == "lukasiewicz":
            return algebra.minimum(a + b, algebra.constant(1))
        return a + b - a * b if self.family == "product" else algebra.maximum(a, b)

    def _implies(self, a: Any, b: Any, algebra: Algebra) -> Any:
        if self.material:
            return self._either(1 - a, b, algebra)
        one = algebra.constant(1)
        # The inner choice keeps the unused branch from dividing by zero, in values and in gradients.
        below = b / algebra.if_at_most(a, b, one, a) if self.family == "product" else b
        return algebra.if_at_most(a, b, one, below)
