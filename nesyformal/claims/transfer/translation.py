"""The maps of Theorem 3.4: f on listed sentences of a source logic, and g on its interpretations."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from math import comb, inf
from typing import Any

from nesyformal import plugins
from nesyformal.circuit import Circuit
from nesyformal.circuit.tables import from_table
from nesyformal.claims.transfer.conditions import read_map
from nesyformal.clock import check_time
from nesyformal.errors import InputError
from nesyformal.formats.table import Table
from nesyformal.logic.formula import Formula
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation, Knowledge, Source
from nesyformal.logic.penalty import Penalty

MAX_KNOWLEDGE_BASES = 4096
MAX_PENALTY_ATOMS = 12
_ALL_SUBSETS = 8  # sentences; with more, pairs by default


def _read(logic: Any, texts: Sequence[str]) -> Knowledge:
    """`logic` is a name, or a [knowledge] table without its text."""
    source = Source("\n".join(texts))
    table = Table(dict(logic) if isinstance(logic, Mapping) else {"logic": logic}, source)
    try:
        reader = plugins.load("formats.logics", table.get("logic", str), "logic")
        knowledge: Knowledge = reader.read(source, table.without("logic"))
        _ = knowledge.atoms
    except InputError as error:
        raise InputError(error.cause, error.remedy) from None
    if not isinstance(knowledge, BooleanKnowledge | Penalty):
        raise InputError(
            f"{knowledge.logic} logic cannot be translated here", "use logics of true and false atoms"
        )
    return knowledge


class ModelSet:
    """The models of a knowledge base, over a vocabulary that may be larger than its own."""

    def __init__(self, logic: Any, texts: Sequence[str], vocabulary: Sequence[str]):
        self.text = "{" + "; ".join(text.strip() for text in texts) + "}"
        self.knowledge = _read(logic, texts).with_neurons(vocabulary, ())

    @cached_property
    def _cheapest(self) -> bytes:
        """Penalty logic's models as a truth table, since they depend on the least penalty of all."""
        knowledge, penalties = self.knowledge, []
        assert isinstance(knowledge, Penalty)
        check_time("tabulating penalties")
        for row in range(2 ** len(knowledge.atoms)):
            penalty = knowledge.penalty({atom: bool(row >> k & 1) for k, atom in enumerate(knowledge.atoms)})
            penalties.append(inf if penalty is None else penalty)
        least = min(penalties)
        return bytes(penalty == least for penalty in penalties)

    def has(self, interpretation: Interpretation) -> bool:
        if isinstance(self.knowledge, BooleanKnowledge):
            return self.knowledge.is_model(interpretation)
        return bool(
            self._cheapest[sum(interpretation[atom] << k for k, atom in enumerate(self.knowledge.atoms))]
        )

    def literal(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        if isinstance(self.knowledge, BooleanKnowledge):
            return self.knowledge.models(circuit, atoms)
        return from_table(circuit, self._cheapest, [atoms[atom] for atom in self.knowledge.atoms])


class Translation:
    """g gives each target atom a formula on the source atoms; by default, the atom of the same name."""

    def __init__(self, options: Mapping[str, Any]):
        self.logics = options["source"], options["target"]
        self.pairs = options["sentences"]
        listed = isinstance(self.pairs, list | tuple) and self.pairs
        if not listed or not all(
            isinstance(p, list | tuple) and [*map(type, p)] == [str, str] for p in listed
        ):
            remedy = 'pair each sentence with its translation: [["A | B", "1: A | B"], ...]'
            raise InputError("sentences is not a list of pairs of text", remedy)
        count = len(self.pairs)
        self.size = options.get("size", count if count <= _ALL_SUBSETS else 2)
        if type(self.size) is not int or self.size < 1:
            raise InputError(f"size is {self.size}", "give a whole number from 1 up")
        self.size = min(self.size, count)
        if sum(comb(count, size) for size in range(1, min(self.size, 13) + 1)) > MAX_KNOWLEDGE_BASES:
            cause = f"the sentences make over {MAX_KNOWLEDGE_BASES:,} knowledge bases"
            raise InputError(cause, "lower `size`, the most sentences in one")
        sizes = sorted({*range(1, self.size + 1), count})
        self.subsets = [subset for size in sizes for subset in combinations(range(count), size)]

        source, target = (
            _read(logic, [pair[side] for pair in self.pairs]) for side, logic in enumerate(self.logics)
        )
        for knowledge in (source, target):
            if isinstance(knowledge, Penalty) and len(knowledge.atoms) > MAX_PENALTY_ATOMS:
                cause = f"penalty logic is translated on at most {MAX_PENALTY_ATOMS} atoms"
                raise InputError(cause, "list fewer sentences")
        given = read_map(options.get("map", {}))
        self.g = {atom: Formula.atom(atom) for atom in target.atoms} | given
        read = dict.fromkeys(atom for formula in self.g.values() for atom in formula.atoms)
        self.g |= {atom: Formula.atom(atom) for atom in source.atoms if not given and atom not in read}
        self.source_atoms = tuple(dict.fromkeys([*source.atoms, *read]))

    def image(self, interpretation: Interpretation) -> dict[str, bool]:
        return {atom: formula.holds(interpretation) for atom, formula in self.g.items()}

    @cached_property
    def knowledge_bases(self) -> list[tuple[ModelSet, ModelSet]]:
        """Each K with f(K); the single sentences come first."""
        return [
            (
                ModelSet(self.logics[0], [self.pairs[k][0] for k in subset], self.source_atoms),
                ModelSet(self.logics[1], [self.pairs[k][1] for k in subset], list(self.g)),
            )
            for subset in self.subsets
        ]

    @property
    def bound(self) -> str:
        count = len(self.pairs)
        if self.size == count:
            return "knowledge bases made of the listed sentences"
        return (
            f"knowledge bases of up to {self.size} of the {count} listed sentences, and all of them together"
        )
