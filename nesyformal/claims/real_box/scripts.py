"""The questions about M_N under intersection, in linear real arithmetic.

M_N is not empty when no two limit states disagree about an atom. A member can then give an atom any value
that no limit state contradicts, and an instance of a universal sentence reads only finitely many atoms.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import Any

from nesyformal.encodings.real_points import GroundAtom, RealReading
from nesyformal.logic.first_order_reals import Point, RealFirstOrder, Universal
from nesyformal.logic.first_order_tree import Atom, Comparison, fold
from nesyformal.smtlib import Operand, Script, Term, every, negated, some

_CONNECTIVES = {"and": "and true", "or": "or false", "not": "not", "xor": "xor", "implies": "=>", "iff": "="}


class _Scope(Script):
    """Variables and terms that stand under one universal quantifier."""

    def __init__(self) -> None:
        super().__init__()
        self.variables: list[str] = []
        self.bindings: list[str] = []
        self.guards: list[str] = []

    def real(self, low: Operand | None = None, high: Operand | None = None) -> Term:
        assert low is not None and high is not None
        variable = Term(self, f"q{len(self.variables)}")
        self.variables.append(f"({variable.name} Real)")
        self.guards += [variable >= low, variable <= high]
        return variable

    def apply(self, operator: str, *operands: Operand) -> Term:
        names = [each.name if isinstance(each, Term) else self.constant(each).name for each in operands]
        term = Term(self, f"s{len(self.bindings)}")
        self.bindings.append(f"(let (({term.name} ({operator} {' '.join(names)}))) ")
        return term

    def assume(self, condition: str) -> None:
        self.guards.append(condition)

    def never(self, condition: str) -> str:
        body = "".join(self.bindings) + negated(every([*self.guards, condition])) + ")" * len(self.bindings)
        return f"(forall ({' '.join(self.variables)}) {body})" if self.variables else body


def _limit_state(reading: RealReading, script: Script) -> tuple[list[Term], list[tuple[GroundAtom, str]]]:
    """Any limit state: its inputs, and what it says."""
    network, inputs = reading.network, []
    for position in reading.inputs:
        inputs.append(script.real(*network.ranges[position]))
        if network.activations[position] == "step":
            script.assume(some(map(inputs[-1].equals, network.ranges[position])))
    return inputs, reading.spoken(reading.limit_state(inputs, script.choose, script.constant(0)))


def _same(first: Iterable[Point], second: Iterable[Point]) -> str:
    return every(x.equals(y) for one, other in zip(first, second) for x, y in zip(one, other))


def _contradicts(spoken: Sequence[tuple[GroundAtom, str]], atom: GroundAtom, truth: str) -> str:
    return some(
        every([_same(points, atom[1]), f"(xor {own} {truth})"])
        for (predicate, points), own in spoken
        if predicate == atom[0]
    )


def clash(reading: RealReading) -> tuple[str, list[list[Term]]]:
    """Two limit states that disagree about an atom of the box, and the inputs of each."""
    script = Script()
    (first, said), (second, also_said) = _limit_state(reading, script), _limit_state(reading, script)
    cases = []
    for atom, truth in said:
        ends = [(x, *pair) for point in atom[1] for x, pair in zip(point, reading.knowledge.box)]
        inside = [condition for x, low, high in ends for condition in (x >= low, x <= high)]
        cases.append(every([*inside, _contradicts(also_said, atom, truth)]))
    return script.text(some(cases)), [first, second]


def denial(reading: RealReading, atom: GroundAtom, truth: bool) -> tuple[str, list[Term]]:
    """A limit state that gives this atom the other value, and its inputs."""
    script = Script()
    inputs, spoken = _limit_state(reading, script)
    return script.text(_contradicts(spoken, atom, str(truth).lower())), inputs


def violation(
    reading: RealReading, knowledge: RealFirstOrder, sentence: Universal
) -> tuple[str, dict[str, Point], list[Term]]:
    """An instance that a member of M_N breaks: its points, and for each atom a number that is ≥ 0 if it is true."""
    script = Script()
    zero = script.constant(0)
    points = {name: tuple(script.real(*ends) for ends in knowledge.box) for name in sentence.variables}
    signs = {atom: script.real() for atom in sentence.atoms()}
    ground = {
        atom: (atom.predicate, tuple(knowledge.point(term, points, zero) for term in atom.arguments))
        for atom in signs
    }
    for one, other in combinations(signs, 2):
        script.assume(
            negated(_contradicts([(ground[one], signs[one] >= 0)], ground[other], signs[other] >= 0))
        )
    for atom, number in product(signs, range(len(reading.templates))):
        if reading.templates[number][1].predicate == atom.predicate:
            scope = _Scope()
            spoken = _limit_state(reading, scope)[1][number]
            script.assume(scope.never(_contradicts([spoken], ground[atom], signs[atom] >= 0)))

    def leaf(formula: Atom | Comparison) -> str:
        if isinstance(formula, Atom):
            return signs[formula] >= 0
        left, right = (knowledge.point(term, points, zero) for term in formula.arguments)
        if formula.operator in ("=", "!="):
            return _same([left], [right]) if formula.operator == "=" else negated(_same([left], [right]))
        return f"({formula.operator} {left[0].name} {right[0].name})"

    def connect(kind: str, operands: list[Any]) -> str:
        return f"({_CONNECTIVES[kind]} {' '.join(operands)})" if operands else kind

    body: str = fold(sentence.body, leaf, connect, lambda _, inner: inner)
    return script.text(negated(body)), points, list(signs.values())
