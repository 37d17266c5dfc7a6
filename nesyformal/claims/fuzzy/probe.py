"""The one question that every fuzzy claim asks: does each member of M_N satisfy some sentences well enough?

Where all its atoms have neurons, that is a two-valued property of the state, and no solver is trusted. An atom
without a neuron takes every real degree. For sentences that have one, the argument lists cubes of neurons'
degrees: z3 shows that these are safe, and the two-valued claim that the network stays in them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm
from typing import Any

from nesyformal import catalogue
from nesyformal.circuit import FALSE, Circuit, at_least
from nesyformal.claims.fuzzy.grid import Cases, Grid, GridEncoding, OnGrid, formula_cases, mapped
from nesyformal.claims.fuzzy.reals import Reals, stored_degrees
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.logic.fuzzy import Degrees, Fuzzy
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import Counterexample, Result
from nesyformal.smtlib import every, negated, some
from nesyformal.theory import Claim, Theory

Cubes = Sequence[Sequence[Degrees]]  # for each of a probe's `open_groups`


def fuzzy_of(theory: Theory) -> Fuzzy:
    assert isinstance(theory.stated_knowledge, Fuzzy)
    return theory.stated_knowledge


def grid_of(context: Context) -> Grid:
    return context.once("grid", lambda: Grid(context.theory))


def validate(theory: Theory, claim: Claim) -> None:
    Grid(theory)


@dataclass
class Probe:
    """The satisfaction of `knowledge` is at least `bound`, or above it if `strict`."""

    context: Context
    knowledge: Fuzzy
    bound: Fraction = Fraction(1)
    strict: bool = False
    wanted: int = 1  # counterexamples

    def __post_init__(self) -> None:
        self.grid, knowledge = grid_of(self.context), self.knowledge
        groups = [knowledge]
        if knowledge.sentences and (knowledge.sat_agg == "min" or self.bound == 1):
            groups = [Fuzzy([sentence], knowledge.connectives) for sentence in knowledge.sentences]
        free = set(self.grid.free)
        self.closed_groups = [group for group in groups if free.isdisjoint(group.atoms)]
        self.open_groups = [group for group in groups if not free.isdisjoint(group.atoms)]

    def passes(self, score: Any) -> Any:
        return score > self.bound if self.strict else score >= self.bound

    def holds(self, group: Fuzzy, degrees: Degrees) -> bool:
        return bool(self.passes(group.satisfaction(degrees.__getitem__)))

    def unsafe(self, reals: Reals, group: Fuzzy, cubes: Sequence[Degrees]) -> str:
        score = group.satisfaction(reals.terms.__getitem__, reals.algebra)
        return every([reals.agrees(cubes), negated(self.passes(score))])

    def _gates(self, circuit: Circuit, group: Fuzzy, atoms: Mapping[str, Cases]) -> int:
        scores = [
            mapped(circuit, each.score, formula_cases(circuit, group.connectives, each.formula, atoms))
            for each in group.sentences
        ]
        if len(scores) < 2:
            cases = scores[0] if scores else {Fraction(1): -FALSE}
            return -circuit.any_of([literal for score, literal in cases.items() if not self.passes(score)])
        need = self.bound * len(scores)
        scale = lcm(need.denominator, *[score.denominator for cases in scores for score in cases])
        losses = [(int((score - 1) * scale), literal) for cases in scores for score, literal in cases.items()]
        return at_least(circuit, losses, int((need - len(scores)) * scale) + self.strict)

    def passed_on(self, kind: str, cubes: Cubes) -> tuple[Context, Claim]:
        def holds(degrees: Degrees) -> bool:
            covered = all(any(cube.items() <= degrees.items() for cube in own) for own in cubes)
            return covered and all(self.holds(group, degrees) for group in self.closed_groups)

        def gates(circuit: Circuit, atoms: dict[str, Cases]) -> int:
            covered = [
                circuit.any_of(
                    [circuit.all_of([atoms[a][degree] for a, degree in cube.items()]) for cube in own]
                )
                for own in cubes
            ]
            return circuit.all_of(
                covered + [self._gates(circuit, group, atoms) for group in self.closed_groups]
            )

        def derive() -> Theory:
            theory = self.context.theory
            encoding = GridEncoding(theory, aggregation=theory.encoding.aggregation)
            claim = Claim(kind, counterexamples=1 if self.open_groups else self.wanted)
            return Theory(theory.network, OnGrid(self.grid, holds, gates), [claim], encoding)

        question = str(self.knowledge), self.knowledge.sat_agg, self.bound, self.strict, self.wanted
        inner = self.context.about((kind, question, repr(cubes)), derive)
        return inner, inner.theory.claims[0]

    def cubes(self, argument: Mapping[str, Any]) -> Cubes:
        confirm(len(argument["cubes"]) == len(self.open_groups), "the cubes do not fit the sentences")
        return [list(map(stored_degrees, own)) for own in argument["cubes"]]

    def on_grid(self, argument: Mapping[str, Any], kind: str = "neural-model") -> Result:
        """The two-valued verdict, with degrees in its counterexamples."""
        inner, claim = self.passed_on(kind, self.cubes(argument))
        result: Result = catalogue.judge_of(inner.theory, claim).judge(inner, claim, argument["claim"])
        free = stored_degrees(argument.get("free", {}), self.grid.free)

        def graded(found: Counterexample) -> Counterexample:
            if found.interpretation is None:
                return found
            degrees = self.grid.decoded(found.interpretation)
            confirm(degrees is not None, "a counterexample has no degrees")
            return replace(found, interpretation={**(degrees or {}), **free})

        first = result.counterexample and graded(result.counterexample)
        return replace(
            result, counterexample=first, more_counterexamples=list(map(graded, result.more_counterexamples))
        )

    def judge(self, argument: Mapping[str, Any]) -> Result:
        """Proved; or refuted by members of M_N, which `member_of` gives; or refuted because M_N is empty."""
        result = self.on_grid(argument)
        if (member := member_of(result)) is not None:
            confirm(not self.holds(self.knowledge, member), "a fuzzy counterexample does not replay")
        elif result and self.open_groups:
            reals = Reals(self.knowledge.atoms)
            unsafe = [self.unsafe(reals, *pair) for pair in zip(self.open_groups, self.cubes(argument))]
            self.context.require(
                SmtUnsatisfiable(reals.script.text(reals.within(self.grid.degrees), some(unsafe)))
            )
        return result


def member_of(result: Result) -> Degrees | None:
    return result.counterexample.interpretation if result.counterexample else None
