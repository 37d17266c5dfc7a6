"""What Fid_prob is the time average of: the states x with i(x) ⊆ M_L, and the neurons that bear on them."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.circuit.gates import substitution
from nesyformal.claims.finite.system import system_of
from nesyformal.claims.stochastic.initial import read_initial
from nesyformal.claims.stochastic.recurrent import AtRest
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import Undecided
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.theory import Claim, Theory

Interval = tuple[Fraction, Fraction]

_MAX_GATES = 3_000_000


def as_finite(theory: Theory) -> Theory:
    """A theory with the same states and encoding, whose network is a `FiniteDynamics`."""
    if not isinstance(theory.network, StochasticNetwork):
        return theory
    return Theory(AtRest(theory.network), theory.stated_knowledge, (), theory.encoding)


class Measurement:
    @staticmethod
    def of(context: Context, claim: Claim, shapes: str) -> "Measurement":
        return context.once(("measurement", claim, shapes), lambda: Measurement(context, claim, shapes))

    def __init__(self, context: Context, claim: Claim, shapes: str):
        self.context, self.circuit, self.network = context, context.circuit, context.theory.network
        stochastic = isinstance(self.network, StochasticNetwork)
        finite = context.about("states", lambda: as_finite(context.theory)) if stochastic else context
        self.system = system = system_of(finite, shapes)
        self.initial = read_initial(
            claim.options.get("initial", {}), system.network.names, system.network.values
        )
        knowledge = finite.theory.knowledge
        assert isinstance(knowledge, BooleanKnowledge)
        atoms, inhabited = finite.theory.reading.members(self.circuit, system.by_neuron(system.bits))
        broken = _for_some_other_inputs(self.circuit, -knowledge.models(self.circuit, atoms), system.bits)
        self.good = -self.circuit.all_of((inhabited, broken))

        self._neuron_of = {
            bit: number for number, (a, b) in enumerate(system.spans) for bit in system.bits[a:b]
        }
        self.members = _closure(self._neurons_in([self.good]), self._reads)
        positions = [position for member in self.members for position in range(*system.spans[member])]
        self.bits = [system.bits[position] for position in positions]
        self.nexts = [system.nexts[position] for position in positions]

    def _neurons_in(self, literals: Sequence[int]) -> list[int]:
        return [self._neuron_of[node] for node in self.circuit.cone(literals) if node in self._neuron_of]

    def _reads(self, neuron: int) -> Sequence[int]:
        if isinstance(self.network, StochasticNetwork):
            return self.network.units[neuron].reads
        return self._neurons_in(self.system.nexts[slice(*self.system.spans[neuron])])

    def table(self, literals: Sequence[int]) -> Any:
        """For each state of the members, the number whose bits are these literals."""
        from nesyformal.claims.finite.successors import successor_table

        return successor_table(self.circuit, self.bits, literals)

    @cached_property
    def is_good(self) -> Any:
        return self.table([self.good])


def _closure(start: Iterable[int], reads: Callable[[int], Iterable[int]]) -> list[int]:
    found = frontier = set(start)
    while frontier := {source for neuron in frontier for source in reads(neuron)} - found:
        found |= frontier
    return sorted(found)


def _for_some_other_inputs(circuit: Circuit, literal: int, kept: Sequence[int]) -> int:
    """Quantifies the atoms that have no neuron, in each case of a disjunction on its own."""

    def others(root: int) -> list[int]:
        inputs = {node for node in circuit.cone([root]) if not circuit.operands[node]}
        return sorted(inputs.difference(kept), key=circuit.input_names.__getitem__)

    if not others(literal):
        return literal
    cases = []
    for case in (
        [-operand for operand in circuit.operands[-literal]]
        if literal < 0 and circuit.operands[-literal]
        else [literal]
    ):
        for node in others(case):
            check_time("quantifying the atoms that have no neuron")
            if len(circuit.operands) > _MAX_GATES:
                raise Undecided("too many atoms have no neuron; try giving them neurons")
            case = circuit.any_of(
                [circuit.rewrite(case, substitution([node], [value])) for value in (FALSE, TRUE)]
            )
        cases.append(case)
    return circuit.any_of(cases)
