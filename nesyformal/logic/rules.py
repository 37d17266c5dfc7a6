"""A rule of a normal program."""

from collections.abc import Mapping
from typing import NamedTuple

from nesyformal.circuit import Circuit


class Rule(NamedTuple):
    """`head :- positive, not negative.` A constraint has no head. Repeated literals stay as written."""

    head: str | None
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    line: int | None = None
    variables: tuple[str, ...] = ()

    def fires(self, interpretation: Mapping[str, bool]) -> bool:
        truth = interpretation.__getitem__
        return all(map(truth, self.positive)) and not any(map(truth, self.negative))

    def body(self, circuit: Circuit, positive: Mapping[str, int], negative: Mapping[str, int]) -> int:
        literals = [*map(positive.__getitem__, self.positive)]
        for atom in self.negative:
            literals.append(-negative[atom])
        return circuit.all_of(literals)

    def __str__(self) -> str:
        body = ", ".join([*self.positive, *(f"not {atom}" for atom in self.negative)])
        return f"{self.head}." if self.head and not body else f"{self.head or ''} :- {body}.".lstrip()
