"""A neuron's finitely many degrees as two-valued atoms, "A >= 0.5", so that the two-valued claims apply."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import pairwise, product
from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.clock import check_time
from nesyformal.encodings.base import BaseEncoding, Reading, StateBits
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.errors import InputError, Undecided
from nesyformal.exact import spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.fuzzy import Degrees
from nesyformal.logic.fuzzy_connectives import Connectives
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation, Knowledge
from nesyformal.networks.base import BaseNetwork, Value
from nesyformal.theory import Theory

Cases = dict[Fraction, int]  # each possible degree, with the literal for: it is this one

_MAX_PAIRS = 2_000_000


class Grid(Reading):
    """A neuron's value is its atom's degree. With a `threshold`, or two values outside [0, 1], that is 0 or 1."""

    never_empty = True

    def __init__(self, theory: Theory):
        reading, network = theory.reading, theory.network
        if not isinstance(reading, NeuronReading):
            raise InputError(
                "fuzzy knowledge needs a neuron for each atom", "use the default type of encoding"
            )
        self.degrees: dict[str, list[Fraction]] = {}  # by atom, ascending
        # For each two-valued atom: its neuron, bit and value.
        self._steps: dict[str, tuple[str, int, Value]] = {}
        self._atoms: dict[str, list[str]] = {}
        self._widths: dict[str, int] = {}
        for name, values in zip(getattr(network, "names", ()), getattr(network, "values", ())):
            if name in reading.atom_of:
                atom, degrees = reading.atom_of[name], _degrees(name, values, reading.threshold)
                self.degrees[atom] = sorted(set(degrees))
                self._widths[name] = len(values) - 1
                self._atoms[atom] = [f"{atom} >= {spelled(degree)}" for degree in self.degrees[atom][1:]]
                for step, degree in zip(self._atoms[atom], self.degrees[atom][1:]):
                    self._steps[step] = (name, degrees.index(degree) - 1, values[degrees.index(degree)])
        self.vocabulary = tuple(self._steps)
        self.free = [atom for atom in reading.vocabulary if atom not in self.degrees]

    def fixed(self, state: Mapping[str, Value]) -> list[tuple[str, bool]]:
        return [(step, state[name] >= value) for step, (name, _, value) in self._steps.items()]

    def fixing(self, circuit: Circuit, state: StateBits) -> dict[str, tuple[int, int]]:
        return {step: (state[name][bit], -state[name][bit]) for step, (name, bit, _) in self._steps.items()}

    def spelling(self, atoms: Mapping[str, int]) -> dict[str, list[int]]:
        bits = {name: [FALSE] * count for name, count in self._widths.items()}
        for step, (name, bit, _) in reversed(self._steps.items()):
            bits[name][: bit + 1] = [atoms[step]] * (bit + 1)
        return bits

    def decoded(self, interpretation: Interpretation) -> dict[str, Fraction] | None:
        """None if an atom is said to reach a degree but not a lower one."""
        degrees = {}
        for atom, steps in self._atoms.items():
            reached = [interpretation[step] for step in steps]
            if reached != sorted(reached, reverse=True):
                return None
            degrees[atom] = self.degrees[atom][sum(reached)]
        return degrees

    def cases(self, circuit: Circuit, atoms: Mapping[str, int]) -> tuple[dict[str, Cases], int]:
        """`decoded` as gates, with the literal for: it is not None."""
        cases, ordered = {}, []
        for atom, steps in self._atoms.items():
            pairs = list(pairwise([TRUE, *map(atoms.__getitem__, steps), FALSE]))
            cases[atom] = {
                degree: circuit.all_of((a, -b)) for degree, (a, b) in zip(self.degrees[atom], pairs)
            }
            ordered += [circuit.any_of((a, -b)) for a, b in pairs]
        return cases, circuit.all_of(ordered)


def _degrees(name: str, values: Sequence[Value], threshold: Value | None) -> list[Fraction]:
    if threshold is not None:
        return [Fraction(value >= threshold) for value in values]
    if values[0] >= 0 and values[-1] <= 1:
        return list(map(Fraction, values))
    if len(values) != 2:
        cause = f"the visible neuron {name!r} has values outside [0, 1], so its degree is unclear"
        raise InputError(cause, "rescale them, or set `threshold` under [encoding]")
    return [Fraction(0), Fraction(1)]


@dataclass(frozen=True)
class GridEncoding(BaseEncoding):
    theory: Theory

    def bind(self, network: BaseNetwork, knowledge: Knowledge | None) -> Grid:
        grid = Grid(self.theory)
        grid.knowledge = knowledge
        return grid


class OnGrid(BooleanKnowledge):
    """A property of the neurons' degrees, given by plain evaluation and as gates."""

    logic = "propositional"

    def __init__(
        self, grid: Grid, holds: Callable[[Degrees], bool], gates: Callable[[Circuit, dict[str, Cases]], int]
    ):
        self.atoms = grid.vocabulary
        self._grid, self._holds, self._gates = grid, holds, gates

    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        degrees = self._grid.decoded(interpretation)
        if degrees is None or not self._holds(degrees):
            yield "its degrees lack the property"

    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        cases, ordered = self._grid.cases(circuit, atoms)
        return circuit.all_of((ordered, self._gates(circuit, cases)))


def mapped(circuit: Circuit, function: Callable[..., Any], *operands: Cases) -> Cases:
    check_time("listing a formula's degrees")
    if len(operands) == 2 and len(operands[0]) * len(operands[1]) > _MAX_PAIRS:
        raise Undecided("a formula takes too many degrees to list; try neurons with fewer values")
    ways: dict[Fraction, list[int]] = {}
    for chosen in product(*[operand.items() for operand in operands]):
        if (literal := circuit.all_of([literal for _, literal in chosen])) != FALSE:
            ways.setdefault(function(*[degree for degree, _ in chosen]), []).append(literal)
    return {degree: circuit.any_of(literals) for degree, literals in ways.items()}


def formula_cases(
    circuit: Circuit, connectives: Connectives, formula: Formula, atoms: Mapping[str, Cases]
) -> Cases:
    def connect(kind: str, operands: list[Cases]) -> Cases:
        def joined(*some: Cases) -> Cases:
            return mapped(circuit, lambda *degrees: connectives.connect(kind, list(degrees)), *some)

        return reduce(joined, operands) if len(operands) > 2 else joined(*operands)

    return formula.fold(atoms.__getitem__, connect)
