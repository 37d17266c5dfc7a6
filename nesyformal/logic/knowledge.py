"""What claims ask of a knowledge base."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from nesyformal.circuit import Circuit
from nesyformal.errors import InputError

Interpretation = Mapping[str, bool]


@dataclass(frozen=True)
class Source:
    """Text with its place, which may be the middle of a theory file."""

    text: str
    file: str | None = None
    first_line: int = 1
    one_line: bool = False  # its line breaks were typed as \n

    def line(self, number: int) -> int:
        return self.first_line if self.one_line else self.first_line + number - 1

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, text in enumerate(self.text.split("\n"), 1):
            yield self.line(number), text

    def error(self, line: int, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.file, line)


def cite(text: str, file: str | None, line: int | None) -> str:
    """A sentence with its place, as counterexamples show it."""
    shown = text if len(text) <= 200 else text[:197] + "..."
    return shown if line is None else f"{shown}  ({f'{file}:' if file else 'line '}{line})"


class Knowledge(ABC):
    logic: ClassVar[str]
    closed_world: ClassVar[bool] = False  # an atom without a neuron is false, not free
    two_valued: ClassVar[bool] = True  # its atoms are true or false
    atoms: Sequence[str]

    def atom_named(self, name: str) -> str:
        """The spelling that this logic gives to the atom of a neuron."""
        return name

    def mentioned_atoms(self) -> Sequence[str]:
        """The atoms of its own sentences, without any that neurons added."""
        return self.atoms

    def query(self, text: str) -> "BooleanKnowledge | None":
        """A claim's formula in this logic's own syntax; None where that is propositional."""
        return None

    def with_neurons(self, atoms: Sequence[str], held: Collection[str]) -> Self:
        """This knowledge base as it reads beside neurons that stand for `atoms`, some of them held."""
        return self


class BooleanKnowledge(Knowledge):
    """A logic of true and false atoms. It answers "is this a model?" twice, by unrelated code."""

    @abstractmethod
    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        """By plain evaluation, why this is no model; nothing for a model."""

    @abstractmethod
    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        """The literal that is true exactly when the literals `atoms` spell a model."""

    def is_model(self, interpretation: Interpretation) -> bool:
        return next(self.broken(interpretation), None) is None
