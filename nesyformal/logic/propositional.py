"""Classical propositional logic."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from nesyformal.circuit import Circuit
from nesyformal.errors import InputError
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import is_blank, parse_formula, without_spaces
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation, Source, cite


class Sentence(NamedTuple):
    formula: Formula
    file: str | None = None
    line: int | None = None
    text: str | None = None

    def __str__(self) -> str:
        return cite(self.text or str(self.formula), self.file, self.line)


class Propositional(BooleanKnowledge):
    """Formulas that all hold: text with one on each line, or objects. `atoms` adds to the vocabulary."""

    logic = "propositional"

    def __init__(self, formulas: str | Source | Iterable[Formula | Sentence], atoms: Iterable[str] = ()):
        if isinstance(formulas, str | Source):
            formulas = _parse(Source(formulas) if isinstance(formulas, str) else formulas)
        self.sentences = [Sentence(item) if isinstance(item, Formula) else item for item in formulas]
        mentioned = (atom for sentence in self.sentences for atom in sentence.formula.atoms)
        self.atoms = tuple(dict.fromkeys([*atoms, *mentioned]))

    def atom_named(self, name: str) -> str:
        compact = without_spaces(name)
        return name if compact == name or name in self.atoms else compact

    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        return (str(sentence) for sentence in self.sentences if not sentence.formula.holds(interpretation))

    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        return circuit.all_of([sentence.formula.literal(circuit, atoms) for sentence in self.sentences])

    def __str__(self) -> str:
        return "".join(f"{sentence.formula}\n" for sentence in self.sentences)


def _parse(source: Source) -> Iterator[Sentence]:
    for line, text in source.lines():
        if not is_blank(text):
            try:
                yield Sentence(parse_formula(text), source.file, line, text.strip())
            except InputError as error:
                raise source.error(line, error.cause, error.remedy) from None
