"""The part of a network's state graph that a diagram shows, found by plain evaluation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from math import prod
from random import Random
from typing import Any

from nesyformal.networks.base import FiniteDynamics, State

_WHOLE, _NEIGHBOURHOOD = 32, 16  # states
_STRETCH = 6  # states shown of a long cycle
_SEEDS = 16
_WORK = 200_000  # neuron updates
_MAX_MOVES = 100


@dataclass
class StateGraph:
    states: list[State]
    moves: list[tuple[State, State | None, int]]  # with the updates between; None was not followed further
    limits: set[State]
    whole: bool
    tangles: Sequence[set[State]] = ()  # sets of limit states whose many inner moves are left out


def state_graph(network: Any, marked: list[State]) -> StateGraph | None:
    """None for real-valued networks, and for stochastic ones with too many moves to draw."""
    if not isinstance(network, FiniteDynamics) and not hasattr(network, "successors"):
        return None
    whole = prod(min(len(values), _WHOLE + 1) for values in network.values) <= _WHOLE
    if not isinstance(network, FiniteDynamics):
        return _possible_moves(network, marked) if whole else None
    runs = _Runs(network)
    if whole:
        states = [
            state for start in chain(marked, product(*network.values)) for state in runs.follow(start, _WHOLE)
        ]
    else:
        states = runs.around(marked)
    chosen = set(states)
    return StateGraph(
        states, [(state, *runs.next_among(state, chosen)) for state in states], runs.limits, whole
    )


def _possible_moves(network: Any, marked: list[State]) -> StateGraph | None:
    """The limit states are those of the bottom components. Staying put is drawn only where nothing else can happen."""
    import networkx

    states = dict(zip(product((0, 1), repeat=len(network.names)), product(*network.values)))
    graph = networkx.DiGraph(
        (states[bits], states[after]) for bits in states for after in network.successors(bits)
    )
    moves = [(state, after, 1) for state, after in graph.edges if state != after or len(graph[state]) == 1]
    classes = sorted(networkx.attracting_components(graph), key=min)
    tangles = [own for own in classes if sum(state in own for state, _, _ in moves) > 2 * len(own)]
    moves = [move for move in moves if not any(move[0] in own for own in tangles)]
    limits = set(chain.from_iterable(classes))
    ordered = list(dict.fromkeys([*marked, *states.values()]))
    return StateGraph(ordered, moves, limits, True, tangles) if len(moves) <= _MAX_MOVES else None


class _Runs:
    """Follows states within a budget. A limit state is one whose cycle was seen to close."""

    def __init__(self, network: FiniteDynamics):
        self.network = network
        self.successor: dict[State, State] = {}
        self.limits: set[State] = set()
        weights = sum(
            len(getattr(unit, "weights", getattr(unit, "nodes", ())))
            for unit in getattr(network, "units", ())
        )
        self.budget = max(_WORK // (len(network.names) + weights // 2), _STRETCH)

    def follow(self, state: State, most: int) -> list[State]:
        """The new states of the run."""
        run: list[State] = []
        while state not in self.successor and len(run) < most:
            run.append(state)
            self.successor[state] = self.network.update(state)
            state = self.successor[state]
        self.budget -= len(run)
        if state in run:
            self.limits.update(run[run.index(state) :])
        return run

    def around(self, marked: list[State]) -> list[State]:
        """The start and the cycle of a few runs."""
        chosen: list[State] = []
        for seed in islice(self._seeds(marked), _SEEDS):
            if len(chosen) >= _NEIGHBOURHOOD or self.budget <= 0:
                break
            run = self.follow(seed, max(self.budget // 2, _STRETCH))
            approach = [state for state in run if state not in self.limits]
            cycle = run[len(approach) :]
            chosen += (
                approach[: 2 if chosen else 4] + cycle[: _STRETCH if len(cycle) > 2 * _STRETCH else None]
            )
        return chosen

    def _seeds(self, marked: list[State]) -> Iterator[State]:
        """The counterexample and the states that differ from it in one neuron; without one, scattered states."""
        random, values = Random(0), self.network.values
        centre = marked[0] if marked else tuple(own[0] for own in values)
        yield centre
        for place in random.sample(range(len(centre)), len(centre)) if marked else ():
            others = [value for value in values[place] if value != centre[place]]
            yield from ((*centre[:place], value, *centre[place + 1 :]) for value in others[:1])
        while True:
            yield tuple(map(random.choice, values))

    def next_among(self, state: State, chosen: Collection[State]) -> tuple[State | None, int]:
        for updates in range(1, len(self.successor) + 1):
            if state not in self.successor:
                break
            if (state := self.successor[state]) in chosen:
                return state, updates
        return None, 0
