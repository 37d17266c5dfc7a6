"""A ground program as a layered decision diagram, by setting one choice after another.

This is plain substitution with no search or solver, so that the judges of claims can rely on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.circuit.gates import substitution
from nesyformal.clock import check_time
from nesyformal.errors import Undecided
from nesyformal.probabilistic.grounding import Choice, Grounding
from nesyformal.probabilistic.terms import Call, Neural

MAX_STEPS = 200_000


@dataclass(frozen=True)
class Level:
    """`steps[state][outcome]` is a state of the next level. The last outcome is "none of the heads"."""

    choice: Choice
    steps: list[list[int]]
    width: int  # of the next level

    @property
    def call(self) -> Call | None:
        first = self.choice.weights[0]
        return first.call if isinstance(first, Neural) else None

    def advance(self, masses: Sequence[Any], chances: Sequence[Any]) -> list[Any]:
        """The next level's probabilities, as numbers or arrays. Outcomes left out of `chances` never occur."""
        following: list[Any] = [0] * self.width
        for mass, targets in zip(masses, self.steps, strict=True):
            for chance, target in zip(chances, targets):
                following[target] = following[target] + mass * chance
        return following


@dataclass(frozen=True)
class Unfolding:
    """Neural choices come first. `truths[state][k]` is the value of root k in a state of the last level."""

    levels: list[Level]
    truths: list[tuple[bool, ...]]

    def totals(self, masses: Sequence[Any]) -> list[Any]:
        """The probability of each root, from those of the last level's states."""
        return [sum(mass for mass, holds in zip(masses, column) if holds) for column in zip(*self.truths)]


def unfold(grounding: Grounding, roots: Sequence[int]) -> Unfolding:
    circuit = grounding.circuit
    states = [tuple(roots)]
    levels, size = [], 0
    earliest_first = grounding.choices[::-1]
    for choice in sorted(earliest_first, key=lambda c: not isinstance(c.weights[0], Neural)):
        heads = range(len(choice.variables))
        size += len(states) * (len(heads) + 1)
        if size > MAX_STEPS:
            raise Undecided(f"the ground program has over {MAX_STEPS:,} cases; ask a smaller query")
        following: dict[tuple[int, ...], int] = {}
        steps: list[list[int]] = [[] for _ in states]
        for outcome in range(len(heads) + 1):
            check_time("the ground program was being unfolded")
            image = substitution(choice.variables, [TRUE if head == outcome else FALSE for head in heads])
            for state, targets in zip(states, steps):
                rest = tuple([circuit.rewrite(root, image) for root in state])
                targets.append(following.setdefault(rest, len(following)))
        levels.append(Level(choice, steps, len(following)))
        states = list(following)
    return Unfolding(levels, [tuple(root == TRUE for root in state) for state in states])
