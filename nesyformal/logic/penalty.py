"""Penalty logic: the models are the interpretations that contradict the least total weight."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from nesyformal.errors import InputError
from nesyformal.exact import exact, spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.logic.knowledge import Interpretation, Source, cite
from nesyformal.logic.labelled import LabelledKnowledge, parse_lines

_INFINITE = ("inf", "+inf", "infinity", "∞")


class PenaltySentence(NamedTuple):
    weight: Fraction | None  # None is infinite
    formula: Formula
    file: str | None = None
    line: int | None = None

    @staticmethod
    def parse(text: str, file: str | None = None, line: int | None = None) -> "PenaltySentence":
        label, colon, formula = text.partition(":")
        if not colon:
            raise InputError("the sentence has no weight", "write, say, 2: A | B, or inf: A | B")
        label = label.strip().strip('"')
        weight = None if label.lower() in _INFINITE else exact(label)
        if weight is not None and weight < 0:
            raise InputError(f"the weight {label} is negative", "drop the sign and negate the formula")
        return PenaltySentence(weight, parse_formula(formula), file, line)

    def __str__(self) -> str:
        return f"{'inf' if self.weight is None else spelled(self.weight)}: {self.formula}"


class Penalty(LabelledKnowledge):
    """Sentences `weight: formula`: text with one on each line, or objects. `atoms` adds to the vocabulary.

    If the infinite sentences contradict each other, every penalty is infinite and so every
    interpretation is a model.
    """

    logic = "penalty"

    def __init__(self, sentences: str | Source | Iterable[PenaltySentence], atoms: Iterable[str] = ()):
        self.sentences = parse_lines(sentences, PenaltySentence.parse)
        mentioned = (atom for sentence in self.sentences for atom in sentence.formula.atoms)
        self.atoms = tuple(dict.fromkeys([*atoms, *mentioned]))

    def penalty(self, interpretation: Interpretation) -> Fraction | None:
        """The total weight of the sentences that fail; None if it is infinite."""
        weights = [each.weight for each in self.sentences if not each.formula.holds(interpretation)]
        finite = [weight for weight in weights if weight is not None]
        return sum(finite, Fraction(0)) if len(finite) == len(weights) else None

    def contradicted(self, interpretation: Interpretation) -> Iterator[str]:
        for sentence in self.sentences:
            if sentence.weight != 0 and not sentence.formula.holds(interpretation):
                yield cite(str(sentence), sentence.file, sentence.line)

    def to_table(self) -> dict[str, str]:
        return {"text": str(self)}

    def __str__(self) -> str:
        """An atom that no sentence mentions gets one of weight 0."""
        mentioned = {atom for sentence in self.sentences for atom in sentence.formula.atoms}
        idle = [f"0: {Formula.atom(atom)}" for atom in self.atoms if atom not in mentioned]
        return "".join(f"{sentence}\n" for sentence in [*self.sentences, *idle])
