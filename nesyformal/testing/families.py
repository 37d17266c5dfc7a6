"""Families of small knowledge bases: how to spell them, list them all, and make one smaller.

A knowledge base is sketched as a tuple of sentences, and read from its text by the logic's own reader.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

from nesyformal import plugins
from nesyformal.errors import InputError
from nesyformal.formats.table import Table
from nesyformal.logic.knowledge import Knowledge, Source


class Literal(NamedTuple):
    negated: bool
    atom: int


class Sentence(NamedTuple):
    """A rule if it has a head. Otherwise its literals are joined by `connective`, and it may have a weight."""

    head: int | None
    literals: tuple[Literal, ...]
    weight: str = ""
    connective: str = "|"

    @property
    def size(self) -> int:
        return (self.head is not None) + len(self.literals) + (self.weight not in ("", "1"))

    def __str__(self) -> str:
        negation = "~" if self.head is None else "not "
        literals = [negation * negated + atom_name(atom) for negated, atom in self.literals]
        if self.head is None:
            return f"{self.weight}: " * bool(self.weight) + f" {self.connective} ".join(literals)
        return atom_name(self.head) + f" :- {', '.join(literals)}" * bool(literals) + "."


Sketch = tuple[Sentence, ...]


def atom_name(number: int) -> str:
    return chr(ord("a") + number) if number < 20 else f"a{number}"  # v is a connective in some syntaxes


@dataclass(frozen=True)
class Limits:
    """On the knowledge bases that are sampled."""

    max_atoms: int = 9
    max_sentences: int = 10
    max_literals: int = 8

    @staticmethod
    def of(keywords: Mapping[str, int]) -> "Limits":
        known = vars(Limits())
        for keyword in keywords.keys() - known:
            raise InputError(f"unknown option {keyword!r}", f"the limits are {', '.join(known)}")
        return Limits(**keywords)

    def __post_init__(self) -> None:
        if min(self.max_sentences, self.max_literals) < 1 or not 1 <= self.max_atoms <= 128:
            raise InputError(
                "a limit on knowledge bases is out of range", "give 1 or more, and at most 128 atoms"
            )


@dataclass(frozen=True)
class Family:
    logic: str
    negation: bool = True
    acyclic: bool = False
    weights: tuple[str, ...] = ("",)  # those that are enumerated, the simplest first

    def admits(self, sketch: Sketch) -> bool:
        if not sketch or not all(sentence.literals or sentence.head is not None for sentence in sketch):
            return False
        return not self.acyclic or _is_acyclic(sketch)

    def knowledge(self, sketch: Sketch) -> Knowledge:
        source = Source("".join(f"{sentence}\n" for sentence in sketch))
        reader = plugins.load("formats.logics", self.logic, "logic")
        return reader.read(source, Table({}, source))  # type: ignore[no-any-return]

    def every(self, atoms: int, size: int) -> Iterator[Sketch]:
        """Smallest first. Repeats are included; the order of sentences and of literals is not varied."""
        sentences = sorted(self._sentences(atoms, size), key=lambda sentence: sentence.size)

        def of_size(room: int, start: int) -> Iterator[Sketch]:
            for position in range(start, len(sentences)):
                sentence = sentences[position]
                if sentence.size > room:
                    return
                rests = of_size(room - sentence.size, position) if sentence.size < room else [()]
                yield from ((sentence, *rest) for rest in rests)

        for total in range(1, size + 1):
            yield from filter(self.admits, of_size(total, 0))

    def stretched(self, limits: Limits) -> Iterator[Sketch]:
        """A long sentence, many rules for one head, and a chain: shapes that chance seldom builds."""
        is_program, weight = self.logic == "program", self.weights[0]
        signs = [(False, False), (True, True), (False, True)] if self.negation else [(False, False)]
        for length, sign in product(range(1, limits.max_atoms), signs):
            row = [Literal(sign[atom % 2], atom) for atom in range(1, length + 1)]
            if length <= limits.max_literals:
                yield (Sentence(0 if is_program else None, tuple(row), weight),)
            if length <= limits.max_sentences:
                yield tuple(Sentence(0 if is_program else None, (literal,), weight) for literal in row)
                if is_program:
                    yield tuple(Sentence(literal.atom - 1, (literal,)) for literal in row)

    def _sentences(self, atoms: int, size: int) -> Iterator[Sentence]:
        literals = [Literal(*pair) for pair in product([False, True][: 1 + self.negation], range(atoms))]
        is_program = self.logic == "program"
        heads = list(range(atoms)) if is_program else [None]
        for length in range(size) if is_program else range(1, size + 1):
            for body in combinations_with_replacement(literals, length):
                yield from (Sentence(head, body, weight) for head in heads for weight in self.weights)

    def shrink(self, sketch: Sketch, fails: Callable[[Sketch], bool]) -> Sketch:
        """A sketch that still fails, and that stops failing with any one step of `_simpler`."""
        tried = {sketch}
        while True:
            for candidate in _simpler(sketch, self.weights[0]):
                if candidate not in tried:
                    tried.add(candidate)
                    if self.admits(candidate) and fails(candidate):
                        sketch = candidate
                        break
            else:
                return sketch


FAMILIES = {
    "program": Family("program"),
    "horn": Family("program", negation=False),
    "acyclic": Family("program", acyclic=True),
    "cnf": Family("propositional"),
    "penalty": Family("penalty", weights=("1", "2", "inf")),
}


def _is_acyclic(sketch: Sketch) -> bool:
    graph: TopologicalSorter[int | None] = TopologicalSorter()
    for rule in sketch:
        graph.add(rule.head, *(atom for _, atom in rule.literals))
    try:
        graph.prepare()
    except CycleError:
        return False
    return True


def _simpler(sketch: Sketch, plain_weight: str) -> Iterator[Sketch]:
    """Fewer sentences, then fewer literals, fewer atoms, fewer negations and plainer weights."""

    def replaced(position: int, *sentences: Sentence) -> Sketch:
        return (*sketch[:position], *sentences, *sketch[position + 1 :])

    yield from ((sentence,) for sentence in sketch)
    yield from (replaced(position) for position in range(len(sketch)))
    yield from combinations(sketch, 2)
    for position, sentence in enumerate(sketch):
        for place in range(len(sentence.literals)):
            rest = sentence.literals[:place] + sentence.literals[place + 1 :]
            yield replaced(position, sentence._replace(literals=rest))
    atoms = _atoms(sketch)
    for kept, merged in combinations(atoms, 2):
        yield _renamed(sketch, {merged: kept})
    for position, sentence in enumerate(sketch):
        for place, literal in enumerate(sentence.literals):
            literals = (
                *sentence.literals[:place],
                Literal(False, literal.atom),
                *sentence.literals[place + 1 :],
            )
            yield replaced(position, sentence._replace(literals=literals))
        yield replaced(position, sentence._replace(weight=plain_weight))
        yield replaced(position, sentence._replace(connective="|"))
    yield _renamed(sketch, {atom: number for number, atom in enumerate(atoms)})


def _atoms(sketch: Sketch) -> list[int]:
    used = (atom for sentence in sketch for atom in (sentence.head, *(atom for _, atom in sentence.literals)))
    return [atom for atom in dict.fromkeys(used) if atom is not None]


def _renamed(sketch: Sketch, names: dict[int, int]) -> Sketch:
    return tuple(
        sentence._replace(
            head=None if sentence.head is None else names.get(sentence.head, sentence.head),
            literals=tuple(Literal(negated, names.get(atom, atom)) for negated, atom in sentence.literals),
        )
        for sentence in sketch
    )
