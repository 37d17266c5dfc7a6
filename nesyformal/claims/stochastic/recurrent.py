"""X_P,inf as a circuit, and as the limit set of a deterministic network, which the finite claims then take.

Runs start anywhere, so X_P,inf is the union of the bottom components of the state graph. It is described by

- `escapes`, for a network that descends an energy;
- `table`, by the explicit graph;
- `everywhere`, when every neuron that is not held is always free;
- `layered`, when no neuron is on a cycle and none that is read stays free: the states where each neuron may stay.

Two methods describe only a part of it, which is enough to refute: `fixed`, the fixed points, and `trap`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nesyformal.circuit import TRUE, Circuit
from nesyformal.circuit.tables import from_table
from nesyformal.claims.stochastic.moves import Escapes, Moves
from nesyformal.claims.stochastic.traps import Reach, trap
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.graphs import acyclic_order
from nesyformal.networks.base import FiniteDynamics
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.results import Counterexample
from nesyformal.theory import Theory

COMPLETE = ("escapes", "table", "everywhere", "layered")
_REPLAYED_TRANSITIONS = 2_000


def recurrent(context: Context, description: Mapping[str, Any]) -> int:
    """The literal that `description` proposes. `require` completes the argument for it."""
    moves = Moves.of(context)

    def build() -> int:
        if description["method"] == "escapes":
            return Escapes.listed(moves, description["escapes"]).none()
        if description["method"] == "table":
            from nesyformal.claims.stochastic.chain import Chain

            chain = Chain(moves.network, range(len(moves.bits)))
            return from_table(context.circuit, chain.recurrent.tobytes(), moves.bits)
        if description["method"] == "trap":
            return trap(moves, description)[0]
        return {"everywhere": TRUE, "layered": moves.steady, "fixed": moves.fixed}[description["method"]]

    return context.once(("recurrent", repr(description)), build)


def not_always_free(moves: Moves) -> int:
    pairs = zip(moves.free, moves.network.units)
    return -moves.circuit.all_of([free for free, unit in pairs if unit.activation != "held"])


def not_layered(moves: Moves) -> int:
    reads = [unit.reads for unit in moves.network.units]
    if len(acyclic_order(reads)) < len(reads):
        return TRUE
    read = sorted({source for sources in reads for source in sources})
    return moves.circuit.all_of((moves.steady, moves.circuit.any_of([moves.free[source] for source in read])))


def require(context: Context, description: Mapping[str, Any], complete: bool) -> None:
    """That the described states recur, and if `complete`, that no others do."""
    moves = Moves.of(context)
    confirm(description["method"] in COMPLETE or not complete, "the limit states are not all described")
    if description["method"] == "trap":
        context.impossible(*trap(moves, description))
    elif description["method"] == "everywhere":
        context.impossible(not_always_free(moves))
    elif description["method"] == "layered":
        context.impossible(not_layered(moves))
    elif description["method"] == "escapes":
        escapes = Escapes.listed(moves, description["escapes"])
        context.impossible(escapes.none(), escapes.approached(set(description["tying"])))


class AtRest(FiniteDynamics):
    """The neurons of a stochastic network, on the states where `allowed` holds. Each of those is a fixed point."""

    def __init__(self, network: StochasticNetwork, moves: Moves | None = None, allowed: int = TRUE):
        self.names, self.values = network.names, network.values
        self.visible, self.held = network.visible, network.held
        self._moves, self._allowed = moves, allowed

    def update(self, state: Sequence[Any]) -> tuple[Any, ...]:
        if self._moves is not None:
            bits = {
                bit: int(value == own[1]) for bit, value, own in zip(self._moves.bits, state, self.values)
            }
            confirm(self._moves.circuit.evaluate([self._allowed], bits)[0], "a state does not recur")
        return tuple(state)

    def has_state(self, circuit: Circuit, bits: Sequence[int]) -> int:
        confirm(self._moves is None or list(bits) == self._moves.bits, "the state has other inputs")
        return self._allowed

    def next_bits(self, circuit: Circuit, bits: Sequence[int], shapes: str) -> list[int]:
        """If no allowed state forces a flip, hidden neurons make their forced flips: a recipe for witnesses."""
        moves, visible = self._moves, set(self.visible)
        if moves is None or not (moves.descends or self._allowed == moves.steady):
            return list(bits)
        return [
            bit if name in visible else circuit.choose(free, bit, may_fire)
            for name, bit, free, may_fire in zip(self.names, bits, moves.free, moves.may_fire)
        ]


def at_rest(context: Context, description: Mapping[str, Any]) -> Context:
    """The context of a finite network whose X_inf is the described set."""
    theory, moves, allowed = context.theory, Moves.of(context), recurrent(context, description)
    return context.about(
        ("at rest", allowed),
        lambda: Theory(AtRest(moves.network, moves, allowed), theory.stated_knowledge, (), theory.encoding),
    )


def replayed(network: StochasticNetwork, found: Counterexample) -> Counterexample:
    """Confirms by plain evaluation, if its class is small, that the first state recurs."""
    if not found.states:
        return found
    start = tuple(
        int(found.states[0][name] == values[1]) for name, values in zip(network.names, network.values)
    )
    reach = Reach(network, start, range(len(start)), _REPLAYED_TRANSITIONS)
    if not reach.is_whole:
        return replace(found, period=None)
    confirm(not reach.stranded, "a state does not recur")
    if len(reach.states) == 1:
        return replace(found, period=1)
    return replace(found, period=None, details={**found.details, "states_in_class": len(reach.states)})
