"""A finite network as a transition function on bits."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import prod

from nesyformal.circuit import TRUE, Circuit
from nesyformal.circuit.gates import substitution
from nesyformal.circuit.stepper import Stepper
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.networks.base import FiniteDynamics, State
from nesyformal.networks.lowering import first_bits

_TO_TEXT = bytes.maketrans(b"\0\1", b"01")
FROM_TEXT = bytes.maketrans(b"01", b"\0\1")


class System:
    def __init__(self, circuit: Circuit, network: FiniteDynamics, shapes: str):
        self.circuit = circuit
        self.network = network
        self.spans = list(pairwise(first_bits(network.values)))
        self.bits = [circuit.input(f"bit {position}") for position in range(self.spans[-1][1])]
        self.nexts = network.next_bits(circuit, self.bits, shapes)
        # "At least v2" implies "at least v1". Updates keep this true.
        ordered = circuit.all_of(
            circuit.any_of((lower, -upper))
            for start, end in self.spans
            if end - start > 1
            for lower, upper in pairwise(self.bits[start:end])
        )
        self.valid = circuit.all_of((ordered, network.has_state(circuit, self.bits)))

    @cached_property
    def _shift(self) -> dict[int, int]:
        return substitution(self.bits, self.nexts)

    @cached_property
    def stepper(self) -> Stepper:
        return Stepper(self.circuit, self.bits, self.nexts)

    @cached_property
    def eventual_nexts(self) -> list[int]:
        """The update once constants have spread as far as they can, as they have in every limit state."""
        operands, needs = self.circuit.operands, {}
        causes: defaultdict[int, list[int]] = defaultdict(list)  # what each true literal helps to make true
        for gate in self.circuit.cone(self.nexts):
            needs[gate] = len(operands[gate])
            for operand in operands[gate]:
                causes[operand].append(gate)
                causes[-operand].append(-gate)
        for bit, following in zip(self.bits, self.nexts):
            needs[bit] = 1
            causes[following].append(bit)
            causes[-following].append(-bit)
        true = [TRUE]
        for literal in true:
            for effect in causes[literal]:
                needs[effect] = needs.get(effect, 1) - 1
                if needs[effect] == 0:
                    true.append(effect)
        constant = [literal for literal in true if not operands[abs(literal)]]
        return advanced(self.circuit, self.nexts, substitution(constant, [TRUE] * len(constant)), 1)

    def after(self, literals: Sequence[int], updates: int) -> list[int]:
        """What literals over the state say of it `updates` later. Only their cone is unrolled."""
        return advanced(self.circuit, literals, self._shift, updates)

    def at(self, literals: Sequence[int], state: Sequence[int]) -> list[int]:
        """What literals over the state say of the state that the literals `state` spell."""
        return advanced(self.circuit, literals, substitution(self.bits, state), 1)

    def by_neuron(self, bits: Sequence[int]) -> dict[str, Sequence[int]]:
        return {name: bits[start:end] for name, (start, end) in zip(self.network.names, self.spans)}

    def levels(self, bits: Sequence[int]) -> list[int]:
        return [sum(bits[start:end]) for start, end in self.spans]

    def decode(self, bits: Sequence[int]) -> State:
        return self.network.state_at(self.levels(bits))

    def read_bits(self, text: str) -> bytes:
        confirm(
            len(text) == len(self.bits) and not text.strip("01"), "a stored state does not fit the network"
        )
        return text.encode().translate(FROM_TEXT)

    def size(self) -> str:
        """How many states there are, for a verdict's sentence."""
        sizes = [len(values) for values in self.network.values]
        if len(self.bits) <= 32:
            return f"{prod(sizes):,}"
        return " × ".join(f"{size}^{sizes.count(size)}" for size in sorted(set(sizes) - {1}))


def bits_text(bits: Sequence[int]) -> str:
    return bytes(bits).translate(_TO_TEXT).decode()


def advanced(circuit: Circuit, literals: Sequence[int], shift: dict[int, int], updates: int) -> list[int]:
    current = list(literals)
    for _ in range(updates):
        check_time("unrolling the network")
        current = [
            shift.get(literal) or circuit.rewrite(literal, shift, keep_sums=True) for literal in current
        ]
    return current


def system_of(context: Context, shapes: str) -> System:
    network = context.theory.network
    assert isinstance(network, FiniteDynamics)
    return context.once(("system", shapes), lambda: System(context.circuit, network, shapes))
