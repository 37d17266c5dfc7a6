"""What claims ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any

from nesyformal.circuit import TRUE, Circuit
from nesyformal.errors import InputError

Value = int | Fraction
State = tuple[Value, ...]

BINARY = (0, 1)


class BaseNetwork:
    """Any subject of claims."""

    visible: Sequence[str] = ()  # the neurons that stand for atoms
    held: Collection[str] = ()
    notes: Sequence[str] = ()  # what the user may not have meant

    def to_table(self) -> dict[str, Any]:
        """The keys of a `[network]` table that is read as this same network."""
        raise InputError(f"a {type(self).__name__} has no JSON form", "save it in its own format")


class FiniteDynamics(BaseNetwork, ABC):
    """A deterministic map on finitely many states. The claims on limit sets hold for any such thing.

    As bits, a neuron with the values v0 < v1 < ... is "at least v1", "at least v2", and so on.
    """

    names: Sequence[str]
    values: Sequence[tuple[Value, ...]]  # of each neuron, ascending
    steps: int = 1

    @abstractmethod
    def update(self, state: Sequence[Any]) -> tuple[Any, ...]:
        """One synchronous update, by plain evaluation; elementwise when the values are arrays."""

    @abstractmethod
    def next_bits(self, circuit: Circuit, bits: Sequence[int], shapes: str) -> list[int]:
        """The same update as gates. `shapes` holds the simplifier's witnesses, which are checked here."""

    def has_state(self, circuit: Circuit, bits: Sequence[int]) -> int:
        """The literal for: the network has this combination of values. Updates keep it true."""
        return TRUE

    def fits_machine_integers(self) -> bool:
        """Whether `update` is exact on arrays of int64."""
        return False

    def run(self, state: Sequence[Value], updates: int) -> State:
        current = tuple(state)
        for _ in range(updates):
            current = self.update(current)
        return current

    def state_at(self, levels: Sequence[int]) -> State:
        """The state in which each neuron has the value at that position among its own."""
        return tuple([values[level] for values, level in zip(self.values, levels, strict=True)])

    def named(self, state: Sequence[Value]) -> dict[str, Value]:
        return dict(zip(self.names, state, strict=True))
