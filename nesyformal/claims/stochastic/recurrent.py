"""X_P,inf as a circuit, and as the limit set of a deterministic network, which the finite claims then take.

Runs start anywhere, so X_P,inf is the union of the bottom components of the state graph. It is described by

- `escapes`, for a network that descends an energy;
- `table`, by the explicit graph;
- `everywhere`, when every neuron that is not held is always free.

`fixed` describes only a part of it, the fixed points, which is enough to refute.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nesyformal.circuit import TRUE, Circuit
from nesyformal.circuit.tables import from_table
from nesyformal.claims.finite.system import system_of
from nesyformal.claims.stochastic.moves import Escapes, Moves
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.networks.base import FiniteDynamics
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.results import Counterexample
from nesyformal.theory import Theory

_REPLAY_WORK = 100_000  # neuron updates


def recurrent(context: Context, description: Mapping[str, Any]) -> int:
    """The literal that `description` proposes. `require_complete` completes the argument for it."""
    moves = Moves.of(context)

    def build() -> int:
        if description["method"] == "escapes":
            return Escapes.listed(moves, description["escapes"]).none()
        if description["method"] == "table":
            from nesyformal.claims.stochastic.chain import Chain

            chain = Chain(moves.network, range(len(moves.bits)))
            return from_table(context.circuit, chain.recurrent.tobytes(), moves.bits)
        return TRUE if description["method"] == "everywhere" else moves.fixed

    return context.once(("recurrent", repr(description)), build)


def not_always_free(moves: Moves) -> int:
    pairs = zip(moves.free, moves.network.units)
    return -moves.circuit.all_of([free for free, unit in pairs if unit.activation != "held"])


def require_complete(context: Context, description: Mapping[str, Any]) -> None:
    moves, circuit = Moves.of(context), context.circuit
    confirm(
        description["method"] in ("escapes", "table", "everywhere"), "the limit states are not all described"
    )
    if description["method"] == "everywhere":
        context.impossible(not_always_free(moves))
    elif description["method"] == "escapes":
        escapes = Escapes.listed(moves, description["escapes"])
        ties = [tie for number in range(len(escapes.literals)) for tie in escapes.approaches(number).values()]
        context.impossible(escapes.none(), circuit.any_of(ties))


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

    def next_bits(self, circuit: Circuit, bits: Sequence[int], shapes: str) -> list[int]:
        """Off the limit set of a descent, hidden neurons make their forced flips: a recipe for witnesses."""
        moves, visible = self._moves, set(self.visible)
        if moves is None or not moves.descends:
            return list(bits)
        confirm(list(bits) == moves.bits, "the state has other inputs")
        return [
            bit if name in visible else circuit.differ(bit, -stays)
            for name, bit, stays in zip(self.names, bits, moves.may_stay)
        ]


def at_rest(context: Context, description: Mapping[str, Any]) -> Context:
    """The context of a finite network whose X_inf is the described set."""
    theory, moves, allowed = context.theory, Moves.of(context), recurrent(context, description)
    inner = context.about(
        ("at rest", allowed),
        lambda: Theory(AtRest(moves.network, moves, allowed), theory.stated_knowledge, (), theory.encoding),
    )
    system_of(inner, "").valid = allowed
    return inner


def replayed(network: StochasticNetwork, found: Counterexample) -> Counterexample:
    """Confirms by plain evaluation, if its class is small, that the first state recurs."""
    if not found.states:
        return found
    start = tuple(
        int(found.states[0][name] == values[1]) for name, values in zip(network.names, network.values)
    )
    entering: dict[tuple[int, ...], list[tuple[int, ...]]] = {start: []}
    reached, work = [start], 0
    for state in reached:
        for following in network.successors(state):
            work += 1 if following == state else len(state)
            if work > _REPLAY_WORK:
                return replace(found, period=None)
            if following not in entering:
                reached.append(following)
            entering.setdefault(following, []).append(state)
    returning = [start]
    for state in returning:
        returning += entering.pop(state, ())
    confirm(not entering, "a state does not recur")
    if len(reached) == 1:
        return replace(found, period=1)
    return replace(found, period=None, details={**found.details, "states_in_class": len(reached)})
