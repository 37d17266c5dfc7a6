"""Finds recurrent classes by random runs. They only ever refute."""

from collections.abc import Iterator
from random import Random
from typing import Any

from nesyformal.claims.finite.system import bits_text
from nesyformal.claims.stochastic.moves import Moves
from nesyformal.claims.stochastic.traps import Reach, independent_groups, trap
from nesyformal.clock import check_time
from nesyformal.engines.boolean import solver_for
from nesyformal.networks.stochastic import Bits, StochasticNetwork

_RUNS = 12
_SWEEPS = 30
_REPAIRS = 20  # of one run's guess at its moving neurons


def traps(moves: Moves) -> Iterator[dict[str, Any] | None]:
    """What each run finds."""
    random = Random(0)
    for _ in range(_RUNS):
        yield _trap_after(moves, tuple(random.getrandbits(1) for _ in moves.bits), random)


def _trap_after(moves: Moves, start: Bits, random: Random) -> dict[str, Any] | None:
    network, circuit = moves.network, moves.circuit
    state, moving = _settled(network, start, random)
    for _ in range(_REPAIRS):
        reaches = [Reach(network, state, group) for group in independent_groups(network, moving)]
        if not all(reach.is_whole for reach in reaches):
            return None
        if stranded := [other for reach in reaches for other in reach.stranded]:
            state, moving = _settled(network, stranded[-1], random)
            continue
        description = {"method": "trap", "state": bits_text(state), "moving": sorted(moving)}
        leak = solver_for(circuit).find(*trap(moves, description))
        if leak is None:
            return description
        moving |= {position for position, may in enumerate(circuit.evaluate(moves.may_flip, leak)) if may}
    return None


def _settled(network: StochasticNetwork, start: Bits, random: Random) -> tuple[Bits, set[int]]:
    """The end of a run, and the neurons that moved in its last few sweeps."""
    bits, moved = list(start), set()
    for sweep in range(_SWEEPS):
        check_time("simulating")
        seen = bits if network.asynchronous else tuple(bits)
        for position in random.sample(range(len(bits)), len(bits)):
            if (bit := random.choice(network.choices(position, seen))) != bits[position]:
                bits[position] = bit
                moved.update([position] * (sweep >= _SWEEPS - 3))
    return tuple(bits), moved
