"""From every state, a run reaches a fixed point with probability 1: no state that recurs can move."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.finite.system import system_of
from nesyformal.claims.stochastic.moves import Moves
from nesyformal.claims.stochastic.recurrent import at_rest, recurrent, replayed, require
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.theory import Claim


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    moves, description = Moves.of(context), argument["recurrent"]
    network = moves.network
    require(context, description, complete=not argument["states"])
    system = system_of(at_rest(context, description), "")
    counterexamples = []
    for stored in argument["states"]:
        bits = tuple(system.read_bits(stored))
        state = system.network.update(system.decode(bits))
        following = next((other for other in network.successors(bits) if other != bits), None)
        confirm(following, "the stored state is a fixed point")
        states = [network.named(state), network.named(system.decode(following or bits))]
        counterexamples.append(replayed(network, Counterexample(states)))
    if counterexamples:
        result = refuted(
            "a run can enter a set of states that it never leaves, and keeps moving there", counterexamples
        )
    else:
        context.impossible(recurrent(context, description), -moves.fixed)
        result = Result(
            "proved", f"each of the {system.size()} states reaches a fixed point with probability 1"
        )
    result.assumptions = network.assumptions()
    return result
