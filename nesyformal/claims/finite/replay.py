"""Replays a cycle on the user's own network, by plain evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nesyformal.claims.finite.system import System
from nesyformal.clock import check_time
from nesyformal.errors import confirm
from nesyformal.logic.knowledge import Interpretation
from nesyformal.networks.base import State, Value
from nesyformal.results import MAX_STATES_SHOWN, Counterexample

_FEW_STATES = 8
_PLAIN_WORK = 50_000  # neuron updates
_BATCH_BITS = 2**24


@dataclass
class Cycle:
    states: list[dict[str, Value]]  # the first MAX_STATES_SHOWN
    period: int

    def counterexample(self, interpretation: Interpretation | None, broken: Sequence[str]) -> Counterexample:
        return Counterexample(self.states, interpretation, self.period, broken)


def replay(system: System, stored: Mapping[str, Any]) -> Cycle:
    """`stored` gives a `state` that first comes back after `period` updates."""
    network, period = system.network, stored["period"]
    bits = system.read_bits(stored["state"])
    confirm(type(period) is int and period >= 1, "a cycle has no period")
    if period > _FEW_STATES and period * len(network.names) > _PLAIN_WORK:
        states = _replay_in_batches(system, bits, period)
    else:
        states = [system.decode(bits)]
        for _ in range(period):
            check_time("replaying a cycle")
            states.append(network.update(states[-1]))
        confirm(states.pop() == states[0] and states.count(states[0]) == 1, "a cycle does not replay")
    return Cycle([network.named(state) for state in states[:MAX_STATES_SHOWN]], period)


def _replay_in_batches(system: System, bits: bytes, period: int) -> list[State]:
    """The circuit proposes the run, and the network confirms every step of it, many at a time."""
    import numpy

    network = system.network
    exact = numpy.int64 if network.fits_machine_integers() else object
    tables = [numpy.array(values, exact) for values in network.values]
    first = numpy.frombuffer(bits, numpy.uint8)
    shown: list[State] = []
    returns = []
    for done in range(0, period, size := _BATCH_BITS // len(bits) + 1):
        check_time("replaying a cycle")
        run = bits + system.stepper.following(bits, min(size, period - done))
        rows = numpy.frombuffer(run, numpy.uint8).reshape(-1, len(bits))
        by_bit = rows.T.copy()
        columns = [table[by_bit[start:end].sum(axis=0)] for table, (start, end) in zip(tables, system.spans)]
        following = network.update([column[:-1] for column in columns])
        confirm(all((a == b[1:]).all() for a, b in zip(following, columns)), "a cycle does not replay")
        returns += (done + 1 + numpy.flatnonzero((rows[1:] == first).all(axis=1))).tolist()
        shown += zip(*[column[:-1][: MAX_STATES_SHOWN - len(shown)].tolist() for column in columns])
        bits = run[-len(bits) :]
    confirm(returns == [period], "a cycle does not have its stated period")
    return shown


def interpretation_of(vocabulary: Sequence[str], true_atoms: Sequence[str]) -> dict[str, bool]:
    true = set(true_atoms)
    confirm(true.issubset(vocabulary), "a stored interpretation has an unknown atom")
    return {atom: atom in true for atom in vocabulary}
