"""Fuzzy interpretations as SMT-LIB text."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from nesyformal.errors import confirm
from nesyformal.logic.formula import Formula
from nesyformal.logic.fuzzy import Degrees, Fuzzy
from nesyformal.logic.fuzzy_connectives import Algebra, Connectives
from nesyformal.smtlib import Script, every, some


class _Reaches(NamedTuple):
    """The conditions for a formula, and for its negation, to reach some bound."""

    holds: str
    fails: str

    def __rsub__(self, one: int) -> "_Reaches":
        return _Reaches(self.fails, self.holds)


class Reals:
    """A variable in [0, 1] for each atom."""

    def __init__(self, atoms: Iterable[str]):
        self.script = script = Script()
        self.terms = {atom: script.real(0, 1) for atom in atoms}
        self.algebra = Algebra(
            script.constant, script.minimum, script.maximum, lambda a, b, *ways: script.choose(a <= b, *ways)
        )

    def is_model(self, knowledge: Fuzzy) -> str:
        conditions = []
        for formula, low, high, *_ in knowledge.sentences:
            if knowledge.connectives.family == "min-max":
                conditions += [self._reaches(formula, low).holds] if low > 0 else []
                conditions += [self._reaches(formula, 1 - high).fails] if high < 1 else []
            else:
                degree = knowledge.connectives.degree(formula, self.terms.__getitem__, self.algebra)
                conditions += [degree >= low, degree <= high]
        return every(conditions)

    def _reaches(self, formula: Formula, bound: Fraction) -> "_Reaches":
        """With min and max, a positive bound on a formula is a condition on its atoms, which z3 finds far easier."""

        def both(a: _Reaches, b: _Reaches) -> _Reaches:
            return _Reaches(*map(self.script.named, (every([a.holds, b.holds]), some([a.fails, b.fails]))))

        def atom(name: str) -> _Reaches:
            return _Reaches(self.terms[name] >= bound, self.terms[name] <= 1 - bound)

        def constant(value: int) -> _Reaches:
            return _Reaches("true", "false") if value else _Reaches("false", "true")

        algebra = self.algebra._replace(
            constant=constant, minimum=both, maximum=lambda a, b: 1 - both(1 - a, 1 - b)
        )
        return Connectives().degree(formula, atom, algebra)  # type: ignore[no-any-return]

    def within(self, degrees: Mapping[str, Sequence[Fraction]]) -> str:
        listed = [(term, degrees[atom]) for atom, term in self.terms.items() if atom in degrees]
        return every(some(map(term.equals, own)) for term, own in listed)

    def agrees(self, cubes: Iterable[Degrees]) -> str:
        return some(every(self.terms[atom].equals(degree) for atom, degree in cube.items()) for cube in cubes)


def stored_degree(text: str) -> Fraction:
    numerator, _, denominator = text.partition("/")  # `Fraction` would expand 1e999999999
    degree = Fraction(int(numerator), int(denominator or 1))
    confirm(0 <= degree <= 1, "a stored degree is outside [0, 1]")
    return degree


def stored_degrees(stored: Mapping[str, str], atoms: Iterable[str] | None = None) -> dict[str, Fraction]:
    """Of `atoms`, with 0 for those that are left out, or of the atoms that are there."""
    return {atom: stored_degree(stored.get(atom, "0")) for atom in (stored if atoms is None else atoms)}
