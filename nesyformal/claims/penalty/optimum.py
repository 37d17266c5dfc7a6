"""Certifies the least penalty by cores, as core-guided MaxSAT finds it (Morgado, Dodaro, Marques-Silva, 2014).

The penalty is kept in the form bound + Σ weight · max(0, count − allowed), over counts of true literals.
A core is a set of these terms that are never all zero, which lets weight move into the bound. When a model
attains the bound, the models are where every term is zero: a conjunction, with no adder for a solver to fight.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import lcm
from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit, at_least
from nesyformal.claims.finite.replay import interpretation_of
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.errors import confirm
from nesyformal.exact import spelled
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation
from nesyformal.logic.penalty import Penalty

Term = tuple[int, int]  # the number of a count, and how much of it is allowed


class Reformulation:
    """Weights and the bound are in units of 1 / scale. The first counts are the failures of the sentences."""

    def __init__(self, circuit: Circuit, knowledge: Penalty, atoms: Mapping[str, int]):
        self.circuit = circuit
        soft = [(each.weight, each.formula) for each in knowledge.sentences if each.weight]
        hard = [each.formula for each in knowledge.sentences if each.weight is None]
        self.hard = circuit.all_of([formula.literal(circuit, atoms) for formula in hard])
        self.scale = lcm(*[weight.denominator for weight, _ in soft])
        self.counts: list[tuple[int, ...]] = [(-formula.literal(circuit, atoms),) for _, formula in soft]
        self.weights = {(number, 0): int(weight * self.scale) for number, (weight, _) in enumerate(soft)}
        self.bound = 0
        self._charged: dict[Term, int] = {}
        self._at_least: dict[tuple[tuple[int, ...], int], int] = {}

    def charged(self, term: Term) -> int:
        """The literal for: this term is not zero."""
        if term not in self._charged:
            self._charged[term] = self._count(self.counts[term[0]], term[1] + 1)
        return self._charged[term]

    def _count(self, literals: tuple[int, ...], least: int) -> int:
        """A totalizer, built only as far as it is asked for."""
        if least > len(literals) or least == 0:
            return FALSE if least else TRUE
        if len(literals) == 1:
            return literals[0]
        if (literals, least) not in self._at_least:
            left, right = literals[: len(literals) // 2], literals[len(literals) // 2 :]
            shares = range(max(0, least - len(right)), min(least, len(left)) + 1)
            self._at_least[literals, least] = self.circuit.any_of(
                [self.circuit.all_of((self._count(left, k), self._count(right, least - k))) for k in shares]
            )
        return self._at_least[literals, least]

    def relax(self, core: Sequence[Term]) -> int:
        """Returns the literal that must be impossible for the penalty to stay the same."""
        confirm(
            core and len(set(core)) == len(core) and set(core) <= self.weights.keys(), "a core is malformed"
        )
        moved = min(self.weights[term] for term in core)
        literals = tuple(map(self.charged, core))
        self.bound += moved
        self.counts.append(literals)
        for term in core:
            self.weights[term] -= moved
            if not self.weights[term]:
                del self.weights[term]
        for number, allowed in [*core, (len(self.counts) - 1, 0)]:
            if allowed + 1 < len(self.counts[number]):
                self.weights[number, allowed + 1] = self.weights.get((number, allowed + 1), 0) + moved
        return self.circuit.all_of([self.hard, *(-literal for literal in literals)])

    def attained(self) -> int:
        return self.circuit.all_of([self.hard, *(-self.charged(term) for term in self.weights)])


class Optimal(BooleanKnowledge):
    """A penalty knowledge base with its least penalty, which is None when that is infinite."""

    logic = "penalty"

    def __init__(self, knowledge: Penalty, least: Fraction | None, cores: Sequence[Sequence[Term]] = ()):
        self.knowledge = knowledge
        self.atoms = knowledge.atoms
        self.least = least
        self.cores = cores

    def atom_named(self, name: str) -> str:
        return self.knowledge.atom_named(name)

    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        penalty = self.knowledge.penalty(interpretation)
        if self.least is not None and penalty != self.least:
            shown = "infinite" if penalty is None else spelled(penalty)
            yield f"its penalty is {shown}, and the least is {spelled(self.least)}"
            yield from self.knowledge.contradicted(interpretation)

    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        if self.least is None:
            return TRUE
        form = Reformulation(circuit, self.knowledge, atoms)
        for core in self.cores:
            form.relax(core)
        return form.attained()

    def notes(self) -> list[str]:
        note = "the infinite sentences contradict each other, so every interpretation is a model"
        return [note] if self.least is None else []


class NoWorse(Optimal):
    """The interpretations whose penalty is at most `least`, which some interpretation has. They include the models."""

    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        penalty = self.knowledge.penalty(interpretation)
        if penalty is None or penalty > (self.least or 0):
            shown = "infinite" if penalty is None else spelled(penalty)
            yield f"its penalty is {shown}, and another has {spelled(self.least)}"
            yield from self.knowledge.contradicted(interpretation)

    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        form = Reformulation(circuit, self.knowledge, atoms)
        costs = [(-weight, form.charged(term)) for term, weight in form.weights.items()]
        return circuit.all_of((form.hard, at_least(circuit, costs, -int((self.least or 0) * form.scale))))


def proposed(knowledge: Penalty, optimum: Mapping[str, Any]) -> Optimal:
    """What `optimum` says, with nothing checked yet. Without cores it is only a bound."""
    if "true" not in optimum:
        return Optimal(knowledge, None)
    least = knowledge.penalty(interpretation_of(knowledge.atoms, optimum["true"]))
    confirm(least is not None, "the stored model has an infinite penalty")
    if "cores" not in optimum:
        return NoWorse(knowledge, least)
    return Optimal(
        knowledge, least, [[(number, allowed) for number, allowed in core] for core in optimum["cores"]]
    )


def certified(context: Context, knowledge: Penalty, optimum: Mapping[str, Any]) -> Optimal:
    optimal = proposed(knowledge, optimum)
    confirm(not isinstance(optimal, NoWorse), "nothing shows that the penalty is the least")
    form = Reformulation(context.circuit, knowledge, atom_inputs(context.circuit, knowledge.atoms))
    if optimal.least is None:
        context.impossible(form.hard)
    else:
        context.impossible(context.circuit.any_of([form.relax(core) for core in optimal.cores]))
        confirm(form.bound == optimal.least * form.scale, "the cores do not add up to the model's penalty")
    return optimal


def penalty_of(context: Context) -> Penalty:
    knowledge = context.theory.stated_knowledge
    assert isinstance(knowledge, Penalty)
    return knowledge
