"""The fixed points and cycles of a finite network."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import gcd
from typing import Any

from nesyformal.claims.stochastic import is_stochastic
from nesyformal.clock import allow
from nesyformal.context import Context
from nesyformal.engines.counting import count
from nesyformal.errors import InputError, Undecided
from nesyformal.formats.files import FilePath
from nesyformal.formats.network_file import load_network
from nesyformal.networks.base import BaseNetwork, FiniteDynamics, Value
from nesyformal.runner.workers import GRACE, available_cores, run_tasks
from nesyformal.search.finite.attractors import Attractors, count_returning
from nesyformal.search.finite.hunt import Hunter
from nesyformal.theory import Theory

_EXAMPLE_STATES = 16


@dataclass
class Limits:
    """Under N, which is t_c updates. A count that is not known is None."""

    fixed_points: int | None = None
    attractors: int | None = None  # fixed points included
    limit_states: int | None = None
    complete: bool = False
    # How many of each length above 1; at least so many, if incomplete.
    cycles: dict[int, int] = field(default_factory=dict)
    # The start of one cycle of each period.
    examples: list[list[dict[str, Value]]] = field(default_factory=list)
    reason: str = ""  # why it is incomplete
    stochastic: bool = False  # then `cycles` are the recurrent classes, and an example is one state of one


def limits(network: BaseNetwork | FilePath, *, fixed_only: bool = False, timeout: float = 300) -> Limits:
    """Count the fixed points, without listing them, and find every cycle."""
    file = None if isinstance(network, BaseNetwork) else str(network)
    loaded = network if isinstance(network, BaseNetwork) else load_network(network)
    tasks: list[Callable[[], Any]]
    if isinstance(loaded, FiniteDynamics):
        tasks = [partial(_fixed_points, loaded, timeout), partial(_cycles, loaded, timeout)]
    elif is_stochastic(loaded):
        tasks = [partial(_absorbing_states, loaded, timeout), partial(_classes, loaded, timeout)]
    else:
        raise InputError("limits needs a network with finitely many states", "use `check`", file)
    outcomes = dict(run_tasks(tasks[: 1 if fixed_only else 2], available_cores(), timeout + GRACE))
    counted, listed = outcomes[0], outcomes.get(1, Limits())
    found = listed if isinstance(listed, Limits) else Limits(reason=str(listed))
    found.stochastic = is_stochastic(loaded)
    if not isinstance(counted, int):
        found.reason = str(counted)
        return found
    found.fixed_points = counted
    found.complete = not found.reason
    if found.complete and not fixed_only:
        found.attractors = counted + sum(found.cycles.values())
        found.limit_states = counted + sum(length * number for length, number in found.cycles.items())
    return found


def _workspace(network: BaseNetwork) -> Context:
    """Counts are no verdicts, so nothing is required of an engine."""
    return Context(Theory(network), require=lambda _: None)


def _hunter(network: FiniteDynamics) -> Hunter:
    return Hunter(_workspace(network))


def _fixed_points(network: FiniteDynamics, timeout: float) -> int:
    with allow(timeout):
        hunter = _hunter(network)
        return count_returning(hunter, hunter.limits.returns(network.steps))


def _cycles(network: FiniteDynamics, timeout: float) -> Limits:
    found = Limits()
    with allow(timeout):
        attractors = Attractors(_hunter(network))
        try:
            attractors.find_all()
        except Undecided as error:
            found.reason = str(error)
    lengths: Counter[int] = Counter()
    for period, number in attractors.cycles.items():
        threads = gcd(period, network.steps)
        lengths[period // threads] += number * threads
    found.cycles = dict(sorted((+lengths).items()))
    for _, cycle in sorted(attractors.examples.items()):
        found.examples.append(
            [network.named(attractors.system.decode(state)) for state in cycle[:_EXAMPLE_STATES]]
        )
    return found


def _absorbing_states(network: BaseNetwork, timeout: float) -> int:
    from nesyformal.claims.stochastic.moves import Moves

    with allow(timeout):
        moves = Moves(_workspace(network))
        return count(moves.circuit, moves.fixed, moves.bits)


def _classes(network: BaseNetwork, timeout: float) -> Limits:
    from nesyformal.claims.stochastic.moves import network_of
    from nesyformal.search.stochastic.classes import moving_classes

    context, found = _workspace(network), Limits()
    stochastic = network_of(context)
    try:
        with allow(timeout):
            for size, number, bits in moving_classes(context):
                if size not in found.cycles:
                    state = [values[bit] for values, bit in zip(stochastic.values, bits)]
                    found.examples.append([stochastic.named(state)])
                found.cycles[size] = found.cycles.get(size, 0) + number
    except Undecided as error:
        found.reason = str(error)
    found.cycles = dict(sorted(found.cycles.items()))
    return found
