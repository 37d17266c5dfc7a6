"""One recurrent class of a network that is too large to list.

Most of its neurons are still, and the moving ones fall into groups that do not read each other. If each group
can always come back to its part of a state, and no still neuron can flip whatever the groups do, that state
recurs, and so does each combination of what the groups reach.
"""

from collections.abc import Collection, Mapping
from typing import Any

from nesyformal.claims.stochastic.moves import Moves
from nesyformal.clock import check_time
from nesyformal.errors import confirm
from nesyformal.networks.stochastic import Bits, StochasticNetwork

_MAX_TRANSITIONS = 30_000


class Reach:
    """By plain evaluation, the states that the neurons `among` lead to. Unless `is_whole`, there are too many."""

    def __init__(
        self, network: StochasticNetwork, start: Bits, among: Collection[int], most: int = _MAX_TRANSITIONS
    ):
        check_time("following a run")
        self.states, self.is_whole = [start], False
        self.stranded: list[Bits] = []  # those with no way back
        entering: dict[Bits, list[Bits]] = {start: []}
        budget = most + 2 * len(among)
        for state in self.states:
            for following in network.successors(state, among):
                if (budget := budget - 1) < 0:
                    return
                if following not in entering:
                    self.states.append(following)
                entering.setdefault(following, []).append(state)
        returning = [start]
        for state in returning:
            returning += entering.pop(state, ())
        self.stranded, self.is_whole = list(entering), True


def independent_groups(network: StochasticNetwork, moving: Collection[int]) -> list[list[int]]:
    group_of = {position: [position] for position in sorted(moving)}
    for position in group_of:
        for source in network.units[position].reads:
            if source in group_of and group_of[source] is not group_of[position]:
                joined = sorted(group_of[source] + group_of[position])
                group_of.update(dict.fromkeys(joined, joined))
    return [group for position, group in group_of.items() if group[0] == position]


def trap(moves: Moves, description: Mapping[str, Any]) -> tuple[int, int]:
    """The literals for: the state is in the trap, and: a still neuron may flip. They must not meet."""
    network, circuit, moving = moves.network, moves.circuit, set(description["moving"])
    start, positions = tuple(map("01".index, description["state"])), range(len(moves.bits))
    confirm(len(start) == len(positions) and moving.issubset(positions), "the trap does not fit the network")

    def agrees(state: Bits, among: list[int]) -> int:
        return circuit.all_of([moves.bits[at] if state[at] else -moves.bits[at] for at in among])

    still = [position for position in positions if position not in moving]
    parts = [agrees(start, still)]
    for group in independent_groups(network, moving):
        reach = Reach(network, start, group)
        confirm(reach.is_whole and not reach.stranded, "the trap's state does not recur")
        parts.append(circuit.any_of([agrees(state, group) for state in reach.states]))
    return circuit.all_of(parts), circuit.any_of([moves.may_flip[position] for position in still])
