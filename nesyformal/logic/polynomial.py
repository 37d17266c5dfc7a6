"""Pseudo-Boolean polynomials: the common form of a penalty function and an energy function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import prod

from nesyformal.errors import InputError
from nesyformal.logic.formula import Formula

Cube = frozenset[tuple[str, bool]]  # a product of literals
Polynomial = dict[Cube, int | Fraction]
Indicators = tuple[Polynomial, Polynomial]  # 1 where a formula holds, and 1 where it fails

ONE: Cube = frozenset()
MAX_TERMS = 100_000
_FEW_TERMS = 12


class TooManyTerms(InputError):
    def __init__(self) -> None:
        cause = f"a formula has over {MAX_TERMS:,} terms as a polynomial"
        super().__init__(cause, "split it, naming its parts with new atoms")


def variable(atom: str) -> Polynomial:
    return {frozenset({(atom, True)}): 1}


def atoms_of(cube: Cube) -> list[str]:
    return sorted(atom for atom, _ in cube)


def combined(parts: Iterable[tuple[int | Fraction, Mapping[Cube, int | Fraction]]]) -> Polynomial:
    """The sum of polynomials, each with a factor."""
    total: Polynomial = {}
    for factor, polynomial in parts:
        for cube, coefficient in polynomial.items():
            total[cube] = total.get(cube, 0) + factor * coefficient
    return {cube: coefficient for cube, coefficient in total.items() if coefficient}


def multiplied(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > MAX_TERMS:
        raise TooManyTerms
    return combined(
        (factor, {cube | other: coefficient})
        for cube, factor in left.items()
        for other, coefficient in right.items()
        if not any((atom, not sign) in cube for atom, sign in other)
    )


def _product(factors: Sequence[Polynomial]) -> Polynomial:
    """By halves, so that a long conjunction is not copied once for each literal."""
    if len(factors) < 2:
        return factors[0] if factors else {ONE: 1}
    return multiplied(_product(factors[: len(factors) // 2]), _product(factors[len(factors) // 2 :]))


def indicators(formula: Formula, name: Callable[[Indicators], str] | None = None) -> Indicators:
    """A clause fails on one cube. Where terms would multiply, `name` gives an atom to stand for a part."""

    def atom(name: str) -> Indicators:
        return variable(name), {frozenset({(name, False)}): 1}

    def shortened(operands: list[Indicators], sizes: list[int]) -> list[Indicators]:
        if name is None or prod(sizes) <= _FEW_TERMS:
            return operands
        return [atom(name(operand)) if size > 1 else operand for operand, size in zip(operands, sizes)]

    def connect(kind: str, operands: list[Indicators]) -> Indicators:
        if kind == "not":
            return operands[0][::-1]
        if kind in ("xor", "iff"):
            (a, not_a), (b, not_b) = shortened(operands, [len(x) + len(y) - 1 for x, y in operands])
            same = combined([(1, multiplied(a, b)), (1, multiplied(not_a, not_b))])
            different = combined([(1, multiplied(a, not_b)), (1, multiplied(not_a, b))])
            return (same, different) if kind == "iff" else (different, same)
        conjunction = kind in ("and", "true")
        if kind == "implies":
            operands[0] = operands[0][::-1]
        operands = shortened(operands, [len(operand[not conjunction]) for operand in operands])
        product = _product([operand[not conjunction] for operand in operands])
        rest = combined([(1, {ONE: 1}), (-1, product)])
        return (product, rest) if conjunction else (rest, product)

    return formula.fold(atom, connect)


def expanded(polynomial: Polynomial) -> Polynomial:
    """Without negative literals, which makes it unique."""

    def monomials(cube: Cube) -> Polynomial:
        negative = [atom for atom, sign in cube if not sign]
        if 2 ** len(negative) > MAX_TERMS:
            raise TooManyTerms
        positive: Polynomial = {frozenset(literal for literal in cube if literal[1]): 1}
        negations: list[Polynomial] = [{ONE: 1, frozenset({(atom, True)}): -1} for atom in negative]
        return _product([positive, *negations])

    return combined((coefficient, monomials(cube)) for cube, coefficient in polynomial.items())


def in_order(polynomial: Polynomial) -> list[tuple[Cube, int | Fraction]]:
    """The terms in an order that does not depend on Python's hashes."""
    return sorted(polynomial.items(), key=lambda term: (len(term[0]), sorted(term[0])))
