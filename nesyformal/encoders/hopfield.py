"""Pinkas's method: an asynchronous Hopfield network whose least energy over its hidden units is the penalty.

The global minima are the models. Nothing rules out local ones: that is what the claims check.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction

from nesyformal.logic.formula import Formula
from nesyformal.logic.penalty import Penalty, PenaltySentence
from nesyformal.logic.polynomial import (
    Cube,
    Indicators,
    Polynomial,
    atoms_of,
    combined,
    expanded,
    in_order,
    indicators,
    multiplied,
)
from nesyformal.logic.propositional import Propositional
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.stochastic import StochasticNetwork

LOGICS = ("penalty", "propositional")

_LONG_CUBE = 8


def encode(knowledge: Penalty | Propositional, ties: str = "random") -> StochasticNetwork:
    """With random ties every global minimum is a limit state, and a run leaves a plateau that has an exit."""
    if isinstance(knowledge, Propositional):
        sentences = [PenaltySentence(Fraction(1), each.formula) for each in knowledge.sentences]
        knowledge = Penalty(sentences, knowledge.atoms)
    return StochasticNetwork(symmetric_neurons(knowledge, "step"), asynchronous=True, ties=ties)


def symmetric_neurons(knowledge: Penalty, activation: str) -> dict[str, Neuron]:
    energy = _Energy(knowledge.atoms)
    infinite = 1 + sum(sentence.weight or 0 for sentence in knowledge.sentences)
    penalty = combined(
        (infinite if sentence.weight is None else sentence.weight, energy.failure(sentence.formula))
        for sentence in knowledge.sentences
        if sentence.weight != 0
    )
    # Expanding short cubes lets equal terms merge or cancel; a long one is reduced as it stands.
    short = expanded({cube: size for cube, size in penalty.items() if len(cube) <= 3})
    long = {cube: size for cube, size in penalty.items() if len(cube) > 3}
    parts = [(1, part) for cube, size in in_order(short | long) for part in energy.quadratic(cube, size)]

    names = [*knowledge.atoms, *energy.hidden]
    biases: dict[str, int | Fraction] = dict.fromkeys(names, 0)
    weights: dict[str, dict[str, int | Fraction]] = {name: {} for name in names}
    for cube, size in in_order(expanded(combined(parts))):
        match atoms_of(cube):
            case [name]:
                biases[name] = -size
            case [first, second]:
                weights[first][second] = weights[second][first] = -size
    return {
        name: Neuron(biases[name], weights[name], activation, hidden=position >= len(knowledge.atoms))
        for position, name in enumerate(names)
    }


class _Energy:
    """Each method gives terms whose least sum, over the hidden units that it adds, is what was asked for."""

    def __init__(self, atoms: Sequence[str]):
        self.hidden: list[str] = []
        self._prefix = "h"
        while any(atom.startswith(self._prefix) and atom[len(self._prefix) :].isdigit() for atom in atoms):
            self._prefix = "_" + self._prefix

    def _unit(self) -> tuple[str, bool]:
        self.hidden.append(f"{self._prefix}{len(self.hidden) + 1}")
        return self.hidden[-1], True

    def failure(self, formula: Formula) -> Polynomial:
        """A unit that stands for a part of the formula costs 1 when it is wrong, which no lie can win back."""
        lies: list[Polynomial] = []

        def name(part: Indicators) -> str:
            unit, _ = self._unit()
            lies.extend(map(multiplied, part, reversed(indicators(Formula.atom(unit)))))
            return unit

        fails = indicators(formula, name)[1]
        return combined((1, part) for part in [fails, *lies])

    def quadratic(self, cube: Cube, size: int | Fraction) -> Iterator[Polynomial]:
        literals, amount = deque(sorted(cube)), max(size, -size)
        while size > 0 and len(literals) > _LONG_CUBE:
            # Pinkas's rule takes k² weights for a cost on k literals. Rosenberg's takes 3 for each pair.
            a, b, both = literals.popleft(), literals.popleft(), self._unit()
            yield {frozenset({a, b}): size, frozenset({both}): 3 * size}
            yield {frozenset({both, literal}): -2 * size for literal in (a, b)}
            literals.append(both)
        while len(literals) > 2:
            # A reward is collected by the new unit. A cost falls on the shorter cube, and the unit refunds it.
            unit = self._unit()
            if size > 0:
                yield {frozenset({unit, literals.pop()}): 2 * size}
            yield {frozenset({unit, literal}): -2 * amount for literal in literals}
            yield {frozenset({unit}): (2 * len(literals) - 1) * amount}
            if size < 0:
                return
        yield {frozenset(literals): size}
