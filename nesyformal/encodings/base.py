"""The encoding function i of Definition 3.1, and how its sets are aggregated."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from nesyformal.circuit import FALSE, Circuit
from nesyformal.errors import InputError, suggest
from nesyformal.logic.knowledge import Interpretation, Knowledge
from nesyformal.networks.base import BaseNetwork, Value

AGGREGATIONS = ("union", "intersection")

StateBits = Mapping[str, Sequence[int]]  # each neuron's literals; see FiniteDynamics


@dataclass(frozen=True)
class BaseEncoding(ABC):
    """An encoding as the user states it."""

    aggregation: str = field(default="union", kw_only=True)

    def __post_init__(self) -> None:
        if self.aggregation not in AGGREGATIONS:
            raise InputError(
                f"unknown aggregation {self.aggregation!r}", suggest(self.aggregation, AGGREGATIONS)
            )

    @abstractmethod
    def bind(self, network: BaseNetwork, knowledge: Knowledge | None) -> "Reading":
        """Check it against a network and a knowledge base."""


class Reading(ABC):
    """An encoding bound to its network: a state fixes some atoms, and i(x) is all that agree with those.

    A state that fixes an atom both ways has an empty i(x).
    """

    knowledge: Knowledge | None  # as it reads beside this network
    vocabulary: Sequence[str]
    notes: Sequence[str] = ()  # what the user may not have meant
    never_empty = False  # no state fixes an atom both ways

    @abstractmethod
    def fixed(self, state: Mapping[str, Value]) -> Sequence[tuple[str, bool]]:
        """The atoms that a state fixes, with their values, by plain evaluation."""

    @abstractmethod
    def fixing(self, circuit: Circuit, state: StateBits) -> dict[str, tuple[int, int]]:
        """For each atom, the literals "the state makes it true" and "makes it false". Others are free."""

    def check_two_valued(self) -> None:  # noqa: B027 - most encodings have nothing to check
        """Refuse an encoding that does not say which values of a neuron are true."""

    def spelling(self, atoms: Mapping[str, int]) -> dict[str, list[int]]:
        """A guess at bits for some neurons, such that the state would stand for `atoms`."""
        return {}

    def contains(self, state: Mapping[str, Value], interpretation: Interpretation) -> bool:
        return all(interpretation[atom] == value for atom, value in self.fixed(state))

    def agrees(self, circuit: Circuit, state: StateBits, atoms: Mapping[str, int]) -> int:
        """The literal for: `atoms` spell a member of i(state)."""
        clashes = []
        for atom, (true, false) in self.fixing(circuit, state).items():
            if true == -false:
                clashes.append(circuit.differ(true, atoms[atom]))
            else:
                clashes += [circuit.all_of((true, -atoms[atom])), circuit.all_of((false, atoms[atom]))]
        return -circuit.any_of(clashes)

    def members(self, circuit: Circuit, state: StateBits) -> tuple[dict[str, int], int]:
        """Literals that range over i(state), and the literal for: i(state) is not empty."""
        fixing = self.fixing(circuit, state)
        atoms = {}
        clashes = []
        for atom in self.vocabulary:
            true, false = fixing.get(atom, (FALSE, FALSE))
            if true == -false:
                atoms[atom] = true
            else:
                atoms[atom] = circuit.any_of((true, circuit.all_of((-false, circuit.input(f"atom {atom}")))))
                clashes.append(circuit.all_of((true, false)))
        return atoms, -circuit.any_of(clashes)


def atom_inputs(circuit: Circuit, atoms: Iterable[str]) -> dict[str, int]:
    return {atom: circuit.input(f"atom {atom}") for atom in atoms}
