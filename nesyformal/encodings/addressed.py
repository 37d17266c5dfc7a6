"""What distributed and table encodings share: conditions that they may fail, and states matched by value."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.encodings.base import Reading, StateBits
from nesyformal.errors import InputError, suggest
from nesyformal.exact import simplest
from nesyformal.logic.knowledge import Knowledge
from nesyformal.networks.base import BaseNetwork, Value

Pattern = Mapping[str, Value]  # the values of some neurons


class Fault(NamedTuple):
    cause: str
    remedy: str
    patterns: Sequence[Pattern] = ()  # the states that show it


class ConditionalReading(Reading):
    """A reading that fails a condition serves only the claim `candidate-map`, which reports that."""

    conditions: Mapping[str, Fault | None]
    definition: str

    def check_two_valued(self) -> None:
        for fault in self.conditions.values():
            if fault:
                raise InputError(f"the encoding breaks {self.definition}: {fault.cause}", fault.remedy)

    def state_matching(self, pattern: Pattern) -> Pattern:
        return pattern


class PatternReading(ConditionalReading):
    """Reads neurons that have finitely many values."""

    def __init__(self, network: BaseNetwork, knowledge: Knowledge | None):
        names, values = getattr(network, "names", None), getattr(network, "values", None)
        if names is None or values is None or not (knowledge is None or knowledge.two_valued):
            cause = "this type of encoding needs neurons with finitely many values, and a two-valued logic"
            raise InputError(cause, "use the default encoding")
        self.values: dict[str, tuple[Value, ...]] = dict(zip(names, values))
        self.visible = dict.fromkeys(network.visible)
        self.knowledge = knowledge

    def _complete(self, represented: Iterable[str]) -> None:
        """Set the vocabulary. In a closed world, an atom that no state speaks of is false."""
        atoms = dict.fromkeys(represented)
        if self.knowledge is not None:
            self.knowledge = self.knowledge.with_neurons(list(atoms), ())
        others = [atom for atom in self.knowledge.atoms if atom not in atoms] if self.knowledge else []
        self.vocabulary = (*atoms, *others)
        self._false = [(atom, False) for atom in others if self.knowledge and self.knowledge.closed_world]
        if others:
            what = "false" if self._false else "unconstrained"
            more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
            self.notes = [f"no state speaks of the atom {others[0]!r}{more}; such an atom is {what}"]

    def state_matching(self, pattern: Pattern) -> Pattern:
        return {neuron: pattern.get(neuron, values[0]) for neuron, values in self.values.items()}

    def value_of(self, neuron: str, given: Any) -> Value:
        if neuron not in self.values:
            raise InputError(
                f"the encoding names the unknown neuron {neuron!r}", suggest(neuron, self.values)
            )
        if (value := simplest(given)) not in self.values[neuron]:
            remedy = suggest("", map(str, self.values[neuron]))
            raise InputError(f"the neuron {neuron!r} never has the value {value}", remedy)
        return value

    def matches(self, circuit: Circuit, state: StateBits, pattern: Pattern) -> int:
        literals = []
        for neuron, value in pattern.items():
            level, bits = self.values[neuron].index(value), (TRUE, *state[neuron], FALSE)
            literals += [bits[level], -bits[level + 1]]
        return circuit.all_of(literals)

    def cues(self) -> Iterable[Pattern]:
        """Patterns that between them speak of every atom: where a search for limit states should start."""
        return ()

    def fixes_more(self, circuit: Circuit, state: StateBits, fixed: Mapping[str, bool]) -> int | None:
        """True when the state fixes what `fixed` does not, if that takes fewer gates than `fixing`."""
        return None
