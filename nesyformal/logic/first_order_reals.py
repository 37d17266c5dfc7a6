"""Universal first-order sentences over a box of real points, with each function pinned to an affine map."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from typing import Any, NamedTuple, Self

from nesyformal.errors import InputError, located, suggest
from nesyformal.exact import exact, spelled
from nesyformal.logic.first_order import FirstOrderSentence, read_sentences
from nesyformal.logic.first_order_syntax import parse_first_order
from nesyformal.logic.first_order_tree import (
    Apply,
    Atom,
    Comparison,
    FirstOrderFormula,
    Quantifier,
    Term,
    fold_term,
    subformulas,
    subterms,
)
from nesyformal.logic.knowledge import Knowledge, Source

Point = tuple[Any, ...]  # of fractions, or of a solver's terms

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Affine(NamedTuple):
    """`matrix` has a row for each coordinate, and a column for each coordinate of each argument."""

    matrix: list[list[Fraction]]
    offset: list[Fraction]


class Universal(NamedTuple):
    variables: list[str]
    body: FirstOrderFormula
    sentence: FirstOrderSentence

    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(part for part in subformulas(self.body) if isinstance(part, Atom)))


class RealFirstOrder(Knowledge):
    """`box` is [low, high] for each coordinate. A function is a point, or has a `matrix` and an `offset`."""

    logic = "real-first-order"
    two_valued = False  # its atoms are true or false, but cannot be listed
    atoms = ()

    def __init__(self, sentences: str | Source, box: Any, functions: Mapping[str, Any] | None = None):
        ends = _rows(box, "box")
        if not ends or any(len(pair) != 2 or pair[0] > pair[1] for pair in ends):
            raise InputError("box is not a list of intervals", "write, say, box = [[0, 1], [0, 1]]")
        self.box = [(low, high) for low, high in ends]
        self.functions = {name: self._affine(name, given) for name, given in (functions or {}).items()}
        self.arities = {name: len(each.matrix[0]) // len(self.box) for name, each in self.functions.items()}
        self.sentences = list(map(self._universal, read_sentences(sentences)))

    def _affine(self, name: str, given: Any) -> Affine:
        size = len(self.box)
        entries = given if isinstance(given, Mapping) else {"matrix": [[]] * size, "offset": given}
        matrix = _rows(entries.get("matrix"), name)
        (offset,) = _rows([entries.get("offset", [0] * size)], name)
        widths = set(map(len, matrix))
        fits = len(matrix) == len(offset) == size and len(widths) == 1 and widths.pop() % size == 0
        if not fits or entries.keys() - {"matrix", "offset"}:
            remedy = f"give a point, or a matrix of {size} rows with {size} columns for each argument, and an offset"
            raise InputError(f"the function {name} does not fit the box", remedy)
        for row, shift, (low, high) in zip(matrix, offset, self.box):
            reach = [[weight * end for end in self.box[k % size]] for k, weight in enumerate(row)]
            if shift + sum(map(min, reach)) < low or shift + sum(map(max, reach)) > high:
                raise InputError(f"the function {name} leaves the box", "scale it down, or widen the box")
        return Affine(matrix, offset)

    def _universal(self, sentence: FirstOrderSentence) -> Universal:
        body, variables = sentence.formula, list[str]()
        while (
            isinstance(body, Quantifier) and body.kind == "forall" and not any(b.sort for b in body.bindings)
        ):
            variables += body.variables
            body = body.body
        with located(sentence.file, sentence.line):
            for part in subformulas(body):
                if isinstance(part, Quantifier):
                    cause = (
                        "over a box, a sentence is `forall` without sorts, then a formula without quantifiers"
                    )
                    raise InputError(
                        cause, "move `forall` to the front, or pin a function in place of `exists`"
                    )
                if isinstance(part, Comparison) and part.operator not in ("=", "!=") and len(self.box) > 1:
                    raise InputError("points of several coordinates have no order", "use = or !=")
                if isinstance(part, Atom | Comparison):
                    for symbol, count in self._symbols(part):
                        if self.arities.setdefault(symbol, count) != count:
                            cause = (
                                f"{symbol} has {count} arguments here, and {self.arities[symbol]} elsewhere"
                            )
                            raise InputError(cause, "give it the same number everywhere")
        return Universal(list(dict.fromkeys(variables)), body, sentence)

    def _symbols(self, leaf: Atom | Comparison) -> Iterator[tuple[str, int]]:
        if isinstance(leaf, Atom):
            yield leaf.predicate, len(leaf.arguments)
        for term in subterms(leaf.arguments):
            if isinstance(term, Apply):
                if term.symbol not in self.functions:
                    if len(self.box) > 1 or not _NUMBER.fullmatch(term.symbol):
                        remedy = suggest(term.symbol, self.functions, "bind it, or pin it under `functions`")
                        raise InputError(f"{term.symbol} is neither a bound variable nor pinned", remedy)
                    self.functions[term.symbol] = self._affine(term.symbol, [term.symbol])
                    self.arities[term.symbol] = 0
                yield term.symbol, len(term.arguments)

    def asking(self, text: str) -> Self:
        """Another sentence over the same box and functions."""
        other = copy(self)
        other.functions, other.arities = dict(self.functions), dict(self.arities)
        other.sentences = [
            other._universal(FirstOrderSentence(parse_first_order(text), text.strip(), None, None))
        ]
        return other

    def point(self, term: Term, variables: Mapping[str, Point], zero: Any = 0) -> Point:
        def apply(symbol: str, arguments: list[Point]) -> Point:
            flat = [x for argument in arguments for x in argument]
            rows = zip(*self.functions[symbol])
            return tuple(
                sum((x * weight for x, weight in zip(flat, row)), zero + shift) for row, shift in rows
            )

        return fold_term(term, variables.__getitem__, apply)

    def contains(self, point: Sequence[Fraction]) -> bool:
        return all(low <= x <= high for x, (low, high) in zip(point, self.box, strict=True))

    def to_table(self) -> dict[str, Any]:
        def written(rows: Sequence[Sequence[Fraction]]) -> list[list[Any]]:
            return [list(map(spelled, row)) for row in rows]

        functions = {
            name: {"matrix": written(matrix), "offset": written([offset])[0]}
            for name, (matrix, offset) in self.functions.items()
        }
        return {"text": str(self), "box": written(self.box), "functions": functions}

    def __str__(self) -> str:
        return "".join(f"{each.sentence.text}\n" for each in self.sentences)


def _rows(given: Any, name: str) -> list[list[Fraction]]:
    if not isinstance(given, list | tuple) or not all(isinstance(row, list | tuple) for row in given):
        raise InputError(
            f"{name} is not made of lists of numbers", "write a point as [0, 1], and rows as [[0, 1], [1, 0]]"
        )
    return [list(map(exact, row)) for row in given]
