"""I_NAT (Definition 3.3): each visible neuron stands for one atom."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.encodings.base import BaseEncoding, Reading, StateBits
from nesyformal.errors import InputError, suggest
from nesyformal.exact import Number, simplest
from nesyformal.logic.knowledge import Knowledge
from nesyformal.networks.base import BaseNetwork, FiniteDynamics, Value


@dataclass(frozen=True)
class Encoding(BaseEncoding):
    """`atoms` renames neurons. An atom is true from the value `threshold` up: by default, the higher of two."""

    atoms: Mapping[str, str] = field(default_factory=dict)
    threshold: Number | None = None

    def bind(self, network: BaseNetwork, knowledge: Knowledge | None) -> "NeuronReading":
        return NeuronReading(self, network, knowledge)


class NeuronReading(Reading):
    never_empty = True

    def __init__(self, encoding: Encoding, network: BaseNetwork, knowledge: Knowledge | None):
        self.network = network
        self.threshold = None if encoding.threshold is None else simplest(encoding.threshold)
        self.atom_of = {name: encoding.atoms.get(name, name) for name in network.visible}
        for name in encoding.atoms:
            if name not in self.atom_of:
                cause = f"the encoding renames {name!r}, which is not a visible neuron"
                raise InputError(cause, suggest(name, self.atom_of))
        if knowledge is not None:
            self.atom_of = {name: knowledge.atom_named(atom) for name, atom in self.atom_of.items()}
        self.neuron_of = {atom: name for name, atom in self.atom_of.items()}
        for name, atom in self.atom_of.items():
            if not atom:
                raise InputError("an atom has an empty name", "name every visible neuron")
            if self.neuron_of[atom] != name:
                cause = f"the neurons {name!r} and {self.neuron_of[atom]!r} both stand for {atom!r}"
                raise InputError(cause, "hide or rename one of them")
        if knowledge is not None:
            held = [self.atom_of[name] for name in network.held if name in self.atom_of]
            knowledge = knowledge.with_neurons(list(self.neuron_of), held)
        self.knowledge = knowledge
        self.vocabulary = tuple(dict.fromkeys([*self.neuron_of, *(knowledge.atoms if knowledge else ())]))
        self._without_neuron = self.vocabulary[len(self.neuron_of) :]
        self._false = self._without_neuron if knowledge and knowledge.closed_world else ()
        self.notes = self._mismatches(knowledge) if knowledge and self.neuron_of else []

    def _mismatches(self, knowledge: Knowledge) -> list[str]:
        mentioned = set(knowledge.mentioned_atoms())
        idle = [name for name, atom in self.atom_of.items() if atom not in mentioned]
        notes = []
        if idle:
            notes.append(f"no atom of the knowledge base matches the visible neuron {_some(idle)}")
        if self._without_neuron:
            hint = suggest(
                self._without_neuron[0], idle, "it is " + ("false" if self._false else "unconstrained")
            )
            notes.append(f"no visible neuron matches the atom {_some(list(self._without_neuron))}; {hint}")
        return notes

    @cached_property
    def _cuts(self) -> dict[str, tuple[int, tuple[Value, ...]]]:
        """For each visible neuron of a finite network, how many of its values are false, and those values."""
        assert isinstance(self.network, FiniteDynamics)
        cuts = {}
        for name, values in zip(self.network.names, self.network.values):
            if name not in self.atom_of:
                continue
            if self.threshold is None and len(values) != 2:
                cause = f"the visible neuron {name!r} has {len(values)} values, so its truth is unclear"
                raise InputError(cause, "set `threshold` under [encoding], or hide the neuron")
            cuts[name] = (1 if self.threshold is None else bisect_left(values, self.threshold), values)
        return cuts

    def check_two_valued(self) -> None:
        _ = self._cuts

    def constant_atoms(self) -> dict[str, bool]:
        """The atoms that have the same value in every state."""
        stuck = {
            self.atom_of[name]: cut == 0
            for name, (cut, values) in self._cuts.items()
            if cut in (0, len(values))
        }
        return stuck | dict.fromkeys(self._false, False)

    def fixed(self, state: Mapping[str, Value]) -> list[tuple[str, bool]]:
        truths = [
            (self.atom_of[name], state[name] in values[cut:]) for name, (cut, values) in self._cuts.items()
        ]
        return truths + [(atom, False) for atom in self._false]

    def fixing(self, circuit: Circuit, state: StateBits) -> dict[str, tuple[int, int]]:
        fixing = dict.fromkeys(self._false, (FALSE, TRUE))
        for name, (cut, _) in self._cuts.items():
            true = (TRUE, *state[name], FALSE)[cut]
            fixing[self.atom_of[name]] = (true, -true)
        return fixing

    def spelling(self, atoms: Mapping[str, int]) -> dict[str, list[int]]:
        return {
            name: [atoms[self.atom_of[name]]] * (len(values) - 1) for name, (_, values) in self._cuts.items()
        }


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
