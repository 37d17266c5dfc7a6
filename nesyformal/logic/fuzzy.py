"""Propositional fuzzy logic with interval sentences (Example 2.3), and its SatAgg (Definition 3.7)."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact, spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.logic.fuzzy_connectives import EXACT, Algebra, Connectives
from nesyformal.logic.knowledge import Source, cite
from nesyformal.logic.labelled import LabelledKnowledge, parse_lines

SAT_AGGS = ("min", "mean")

Degrees = Mapping[str, Fraction]

_INTERVAL = re.compile(r"\s*\[([^,\]]*),([^,\]]*)\]\s*:(.*)", re.DOTALL)


class FuzzySentence(NamedTuple):
    formula: Formula
    low: Fraction = Fraction(1)
    high: Fraction = Fraction(1)
    file: str | None = None
    line: int | None = None

    @staticmethod
    def parse(text: str, file: str | None = None, line: int | None = None) -> "FuzzySentence":
        """A formula without an interval has [1, 1]."""
        if not (match := _INTERVAL.fullmatch(text)):
            if re.match(r"\s*(\[|\(?[\d.,/\s]+[\])]?\s*:)", text):
                raise InputError("the interval is malformed", "write, say, [0.75, 1]: A | B")
            return FuzzySentence(parse_formula(text), file=file, line=line)
        low, high = (exact(end.strip().strip('"')) for end in match.group(1, 2))
        if not 0 <= low <= high <= 1:
            cause = f"[{spelled(low)}, {spelled(high)}] is not an interval of degrees"
            raise InputError(cause, "give two numbers from 0 to 1, the lower first")
        return FuzzySentence(parse_formula(match[3]), low, high, file, line)

    def score(self, degree: Any, algebra: Algebra = EXACT) -> Any:
        """One minus the distance from `degree` to the interval. The algebra must take fractions."""
        distance = algebra.maximum(self.low - degree, degree - self.high)
        return 1 - algebra.maximum(distance, algebra.constant(0))

    def __str__(self) -> str:
        return f"[{spelled(self.low)}, {spelled(self.high)}]: {self.formula}"


class Fuzzy(LabelledKnowledge):
    """Sentences `[low, high]: formula`: text with one on each line, or objects."""

    logic = "fuzzy"
    two_valued = False

    def __init__(
        self,
        sentences: str | Source | Iterable[FuzzySentence],
        connectives: str | Connectives = "min-max",
        implication: str | None = None,
        sat_agg: str = "min",
    ):
        if sat_agg not in SAT_AGGS:
            raise InputError(f"unknown sat_agg {sat_agg!r}", suggest(sat_agg, SAT_AGGS))
        if isinstance(connectives, str):
            connectives = Connectives.named(connectives, implication)
        self.connectives = connectives
        self.sat_agg = sat_agg
        self.sentences = parse_lines(sentences, FuzzySentence.parse)
        self.atoms = tuple(dict.fromkeys(atom for each in self.sentences for atom in each.formula.atoms))

    def broken(self, degrees: Degrees) -> Iterator[str]:
        for sentence in self.sentences:
            degree = self.connectives.degree(sentence.formula, degrees.__getitem__)
            if not sentence.low <= degree <= sentence.high:
                yield f"{cite(str(sentence), sentence.file, sentence.line)} has the degree {spelled(degree)}"

    def is_model(self, degrees: Degrees) -> bool:
        return next(self.broken(degrees), None) is None

    def satisfaction(self, atom: Callable[[str], Any], algebra: Algebra = EXACT) -> Any:
        """SatAgg of the sentences' scores, which is 1 just for a model."""
        scores = [
            sentence.score(self.connectives.degree(sentence.formula, atom, algebra), algebra)
            for sentence in self.sentences
        ] or [algebra.constant(1)]
        return reduce(algebra.minimum, scores) if self.sat_agg == "min" else sum(scores) / len(scores)

    def to_table(self) -> dict[str, str]:
        implication = "material" if self.connectives.material else "residuum"
        options = {
            "connectives": self.connectives.family,
            "implication": implication,
            "sat_agg": self.sat_agg,
        }
        return {"text": str(self), **options}

    def __str__(self) -> str:
        return "".join(f"{sentence}\n" for sentence in self.sentences)
