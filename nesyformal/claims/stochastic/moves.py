"""What a stochastic network may do next, as gates over its state."""

from collections.abc import Sequence, Set
from functools import cached_property

from nesyformal.circuit import FALSE
from nesyformal.circuit.gates import substitution
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.networks.hopfield import is_hopfield
from nesyformal.networks.stochastic import StochasticNetwork

MAX_LISTED_NEURONS = 20


def network_of(context: Context) -> StochasticNetwork:
    network = context.theory.network
    assert isinstance(network, StochasticNetwork)
    return network


class Moves:
    @staticmethod
    def of(context: Context) -> "Moves":
        return context.once("moves", lambda: Moves(context))

    def __init__(self, context: Context):
        self.circuit = circuit = context.circuit
        self.network = network = network_of(context)
        self.bits = [circuit.input(f"bit {position}") for position in range(len(network.names))]
        self.may_fire: list[int] = []
        self.may_stay: list[int] = []
        self.may_flip: list[int] = []
        self.free: list[int] = []  # the neuron may do either
        for position, bit in enumerate(self.bits):
            check_time("turning neurons into gates")
            may_rest, may_fire = network.outcome_literals(circuit, position, self.bits)
            self.may_fire.append(may_fire)
            self.may_stay.append(circuit.choose(bit, may_fire, may_rest))
            self.may_flip.append(circuit.choose(bit, may_rest, may_fire))
            self.free.append(circuit.all_of((may_rest, may_fire)))
        self.fixed = -circuit.any_of(self.may_flip)
        self.steady = circuit.all_of(self.may_stay)
        self._flips: dict[int, dict[int, int]] = {}

    @cached_property
    def descends(self) -> bool:
        """Whether no update raises an energy."""
        steps = all(unit.activation in ("step", "held") for unit in self.network.units)
        return self.network.asynchronous and steps and is_hopfield(self.network)

    def after_free_flip(self, position: int, literal: int) -> int:
        """The neuron is free, and `literal` holds once it has flipped."""
        if self.free[position] == FALSE:
            return FALSE
        bit = self.bits[position]
        image = self._flips.setdefault(position, substitution([bit], [-bit]))
        return self.circuit.all_of((self.free[position], self.circuit.rewrite(literal, image)))


class Escapes:
    """Ways down, in a network that descends an energy. A state that has one is never seen again.

    At first, escape k is that neuron k must flip. Each later one is a flip at a tie, which keeps the energy, and
    then an earlier escape. When no tie leads from a state without an escape to a state with one, those states
    are X_P,inf: flips at ties can be undone. With a fixed rule for ties they cannot, and only fixed points recur.
    """

    def __init__(self, moves: Moves):
        self.moves = moves
        units = moves.network.units
        random_ties = moves.network.ties == "random"
        self.literals = [-stay for stay in moves.may_stay] if random_ties else list(moves.may_flip)
        # The neurons that each escape depends on, those that it added last.
        self.reads = [dict.fromkeys([position, *unit.reads]) for position, unit in enumerate(units)]

    def approach(self, position: int, number: int) -> int:
        """The literal for: a tie at this neuron leads to that escape."""
        check_time("following ties")
        return self.moves.after_free_flip(position, self.literals[number])

    def extend(self, position: int, earlier: int) -> int:
        confirm(0 <= position < len(self.moves.bits) and earlier >= 0, "an escape is malformed")
        self.literals.append(self.approach(position, earlier))
        self.reads.append(self.reads[earlier] | self.reads[position])
        return self.literals[-1]

    def approached(self, tying: Set[int]) -> int:
        """True wherever a tie leads to an escape. Outside `tying`, any tie counts."""
        others = [free for position, free in enumerate(self.moves.free) if position not in tying]
        ties = [
            self.approach(at, number) for number, own in enumerate(self.reads) for at in own if at in tying
        ]
        return self.moves.circuit.any_of([*others, *ties])

    def none(self) -> int:
        return -self.moves.circuit.any_of(self.literals)

    @staticmethod
    def listed(moves: Moves, extensions: Sequence[Sequence[int]]) -> "Escapes":
        confirm(moves.descends, "the network does not descend an energy")
        escapes = Escapes(moves)
        for position, earlier in extensions:
            escapes.extend(position, earlier)
        return escapes
