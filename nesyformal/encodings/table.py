"""An encoding function given row by row, and checked against Definition 3.1."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, islice
from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.encodings.addressed import Fault, Pattern, PatternReading
from nesyformal.encodings.base import BaseEncoding, StateBits
from nesyformal.errors import InputError
from nesyformal.exact import spelled
from nesyformal.logic.knowledge import Knowledge
from nesyformal.networks.base import BaseNetwork, Value

MAX_CASES = 200_000  # into which the rows may split the state space

Meaning = Mapping[str, bool] | str  # the atoms that a state fixes, or "empty"
_Row = tuple[Pattern, frozenset[tuple[str, bool]]]


@dataclass(frozen=True)
class TableEncoding(BaseEncoding):
    """Each row is the values of some neurons, and what the states that match them mean."""

    rows: Sequence[tuple[Mapping[str, Any], Meaning]] = ()
    otherwise: Meaning | None = None

    def bind(self, network: BaseNetwork, knowledge: Knowledge | None) -> "TableReading":
        return TableReading(self, network, knowledge)

    def to_table(self) -> dict[str, Any]:
        rows = [
            {"state": {neuron: spelled(value) for neuron, value in state.items()}, "atoms": meaning}
            for state, meaning in self.rows
        ]
        rest = {} if self.otherwise is None else {"otherwise": self.otherwise}
        return {"type": "table", "aggregation": self.aggregation, "rows": rows, **rest}


class TableReading(PatternReading):
    definition = "Definition 3.1"

    def __init__(self, encoding: TableEncoding, network: BaseNetwork, knowledge: Knowledge | None):
        super().__init__(network, knowledge)
        patterns: list[Pattern] = [
            {neuron: self.value_of(neuron, value) for neuron, value in state.items()}
            for state, _ in encoding.rows
        ]
        meanings = [self._atoms(meaning) for _, meaning in encoding.rows]
        gaps = list(islice(self._gaps(patterns), 1 if encoding.otherwise is None else None))
        uncovered = None
        if encoding.otherwise is not None:
            patterns += gaps
            meanings += [self._atoms(encoding.otherwise)] * len(gaps)
        elif gaps:
            uncovered = Fault(f"no row matches {_shown(gaps[0])}", "add a row, or `otherwise`", gaps)
        self._complete(atom for meaning in meanings for atom in meaning or ())
        if not self.vocabulary:
            raise InputError("the table speaks of no atom", "give its rows `atoms`")
        nothing = [(self.vocabulary[0], True), (self.vocabulary[0], False)]
        self.never_empty = None not in meanings
        self.rows: list[_Row] = [
            (pattern, frozenset(nothing if meaning is None else meaning.items()))
            for pattern, meaning in zip(patterns, meanings)
        ]
        self._by_neurons: dict[tuple[str, ...], dict[tuple[Value, ...], _Row]] = {}
        for row in self.rows:
            neurons = tuple(sorted(row[0]))
            self._by_neurons.setdefault(neurons, {})[tuple(row[0][neuron] for neuron in neurons)] = row
        self.conditions = {
            "every state has a meaning": uncovered,
            "the visible neurons decide the meaning": self._disagreement(),
        }

    def _atoms(self, meaning: Any) -> dict[str, bool] | None:
        if meaning == "empty":
            return None
        if not isinstance(meaning, Mapping) or any(not a or v not in (0, 1) for a, v in meaning.items()):
            raise InputError(
                f"{meaning!s:.60} is no meaning", 'write, say, { A = true, B = false }, or "empty"'
            )
        atoms = {self.knowledge.atom_named(a) if self.knowledge else a: bool(v) for a, v in meaning.items()}
        if len(atoms) < len(meaning):
            raise InputError("a row spells one atom in two ways", "keep one")
        return atoms

    def _gaps(self, patterns: list[Pattern]) -> Iterator[Pattern]:
        """Patterns for the states that no row matches, by splitting on one neuron at a time."""
        pending: list[tuple[Pattern, list[Pattern]]] = [({}, patterns)]
        for _ in range(MAX_CASES):
            if not pending:
                return
            case, live = pending.pop()
            if not live:
                yield case
                continue
            unsettled = [next((neuron for neuron in pattern if neuron not in case), None) for pattern in live]
            if None not in unsettled:
                neuron = unsettled[0] or ""
                for value in reversed(self.values[neuron]):
                    pending.append(
                        ({**case, neuron: value}, [p for p in live if p.get(neuron, value) == value])
                    )
        raise InputError(f"the table splits the states into over {MAX_CASES:,} cases", "use fewer rows")

    def _disagreement(self) -> Fault | None:
        """Two rows that one visible state can match must mean the same, whatever they say of hidden neurons."""
        groups: dict[frozenset[str], list[_Row]] = {}
        for row in self.rows:
            groups.setdefault(frozenset(neuron for neuron in row[0] if neuron in self.visible), []).append(
                row
            )
        for first, second in combinations_with_replacement(groups, 2):
            shared = sorted(first & second)
            seen: dict[tuple[Value, ...], dict[frozenset[tuple[str, bool]], Pattern]] = {}
            for pattern, meaning in groups[first]:
                seen.setdefault(tuple(pattern[n] for n in shared), {}).setdefault(meaning, pattern)
            for pattern, meaning in groups[second]:
                for other_meaning, other in seen.get(tuple(pattern[n] for n in shared), {}).items():
                    if other_meaning != meaning:
                        both = {n: value for n, value in {**other, **pattern}.items() if n in self.visible}
                        cause = (
                            f"{_shown(other)} and {_shown(pattern)} can look the same, but differ in meaning"
                        )
                        remedy = "give them one meaning, or tell them apart by a visible neuron"
                        return Fault(cause, remedy, [{**both, **other}, {**both, **pattern}])
        return None

    def fixed(self, state: Mapping[str, Value]) -> list[tuple[str, bool]]:
        self.check_two_valued()
        found = (rows.get(tuple(state[n] for n in neurons)) for neurons, rows in self._by_neurons.items())
        return sorted(next(filter(None, found))[1]) + self._false

    def fixing(self, circuit: Circuit, state: StateBits) -> dict[str, tuple[int, int]]:
        self.check_two_valued()
        cases: dict[str, tuple[list[int], list[int]]] = {}
        for pattern, meaning in self.rows:
            matched = self.matches(circuit, state, pattern)
            for atom, value in sorted(meaning):
                cases.setdefault(atom, ([], []))[not value].append(matched)
        fixing = {
            atom: (circuit.any_of(true), circuit.any_of(false)) for atom, (true, false) in cases.items()
        }
        return fixing | {atom: (fixing.get(atom, (FALSE,))[0], TRUE) for atom, _ in self._false}

    def cues(self) -> list[Pattern]:
        return [pattern for pattern, _ in self.rows]


def _shown(pattern: Pattern) -> str:
    return "{" + ", ".join(f"{neuron} = {value}" for neuron, value in pattern.items()) + "}"
