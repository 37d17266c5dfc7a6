"""Looks for a limit state with a property, or for a cover of X_inf that has none.

Ask for a state whose k-th successor has the property. If there is none, k is a proof. Otherwise run that
state to its cycle: either the cycle has the property, or the run says how far to raise k.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from nesyformal.circuit import TRUE
from nesyformal.circuit.stepper import LongOrbit
from nesyformal.claims.finite.limit_set import MAX_TABLE_BITS, Cover, limit_set_of
from nesyformal.claims.finite.system import System, bits_text, system_of
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.engines.boolean import Assignment, TooHard, solver_for
from nesyformal.engines.shapes import propose_shapes
from nesyformal.errors import Undecided
from nesyformal.graphs import acyclic_order, reversed_edges
from nesyformal.networks.base import FiniteDynamics

T = TypeVar("T")

FEW_NEURONS = 12  # up to here a table is as quick as an argument from symmetric weights
_DEEP = 64  # updates; from here on a table beats unrolling
_WIDE = 30_000  # gates, likewise
_LARGE_UNROLLING = 300_000
_MAX_UNROLLING = 12_000_000
_FIRST_ORBIT = 5_000
_SHORT_CYCLE_GATES = 8_000


@dataclass
class Found:
    """A cycle whose first state meets the goal, given `assignment` for the goal's other inputs."""

    cycle: list[bytes]
    assignment: Assignment

    def stored(self) -> dict[str, Any]:
        return {"state": bits_text(self.cycle[0]), "period": len(self.cycle)}


def shapes_of(context: Context) -> str:
    network = context.theory.network
    assert isinstance(network, FiniteDynamics)
    return context.once("shapes", lambda: propose_shapes(network))


def bits_read(system: System, nexts: Sequence[int]) -> list[list[int]]:
    """For each bit, the positions of the bits that its update reads."""
    position = {bit: index for index, bit in enumerate(system.bits)}
    reads = []
    for literal in nexts:
        nodes = [*map(abs, system.circuit.operands[abs(literal)] or [literal])]
        if not all(map(position.__contains__, nodes)):
            nodes = [node for node in system.circuit.cone(nodes) if node in position]
        reads.append([position[node] for node in nodes])
    return reads


def _ranking(system: System, nexts: Sequence[int], reads: list[list[int]]) -> tuple[dict[str, Any], bool]:
    """The bits above and below all cycles, and whether there is a cycle."""
    held = {position for position, bit in enumerate(system.bits) if nexts[position] == bit}
    settled = acyclic_order(reads, held)
    above, cyclic = set(settled), len(settled) < len(reads)
    below = acyclic_order(reversed_edges(reads)) if cyclic else []
    return {
        "upstream": [position for position in settled if position not in held],
        "downstream": [position for position in reversed(below) if position not in above],
    }, cyclic


class Hunter:
    @staticmethod
    def of(context: Context) -> "Hunter":
        return context.once("hunter", lambda: Hunter(context))

    def __init__(self, context: Context):
        self.circuit = context.circuit
        self.solver = solver_for(context.circuit)
        self.system = system = system_of(context, shapes_of(context))
        self.reads = bits_read(system, system.nexts)
        ranking, cyclic = _ranking(system, system.nexts, self.reads)
        if cyclic and TRUE in map(abs, system.nexts):
            nexts = system.eventual_nexts
            ranking = {"eventual": True, **_ranking(system, nexts, bits_read(system, nexts))[0]}
        self.base = {"shapes": shapes_of(context), **ranking}
        self.limits = limit_set_of(context, self.base)
        self._cover: dict[str, Any] = {}  # what has been learned about X_inf, whatever the goal
        self._tried_convergence = False

    def hunt(self, goal: int) -> Found | Cover:
        depth = 0
        while True:
            cover = {**self._cover, "depth": depth}
            start = self.solver.find(self.limits.reaching(goal, cover))
            if start is None:
                return cover
            try:
                patient = "table" in cover or self._table_bits is None
                states, entry = self._orbit(start, None if patient else _FIRST_ORBIT)
            except LongOrbit:
                if not patient:
                    self._cover["table"] = self._table_bits
                elif found := self._on_short_cycle(goal, range(1, _DEEP)):
                    return found
                else:
                    raise
                continue
            hits = self._lanes(goal, states, start)
            if on_cycle := hits >> entry:
                return self._found(states[entry:], (on_cycle & -on_cycle).bit_length() - 1, start)
            depth = self._next_depth(goal, depth, hits.bit_length())

    def _next_depth(self, goal: int, depth: int, needed: int) -> int:
        """Before a large unrolling, try to pin X_inf down more directly."""
        wanted = max(needed, depth + depth // 2 + 1)
        size = wanted * len(self.circuit.cone(self.limits.after([goal], 1)) if wanted > 2 else [])
        if (wanted > _DEEP or size > _WIDE) and "table" not in self._cover and self._table_bits is not None:
            self._cover["table"] = self._table_bits
            return 0
        undescribed = not self._cover and len(self.limits.core) > FEW_NEURONS
        if undescribed and self._table_bits is None and self.limits.energy_period:
            self._cover["energy"] = True
            return 0
        if size > _LARGE_UNROLLING and not self._tried_convergence and goal != self.limits.unstable:
            self._tried_convergence = True
            if not isinstance(outcome := self.hunt(self.limits.unstable), Found):
                self._cover["converges"] = outcome
                return 0
        if len(self.circuit.operands) > _MAX_UNROLLING:
            raise Undecided(
                f"a run takes {needed:,} updates to settle, too many to unroll; try a smaller network"
            )
        return min(wanted, 4 * depth + 64)

    @cached_property
    def _table_bits(self) -> list[int] | None:
        """The core with the held bits that it reads, if they are few."""
        core, bits = self.limits.core, self.system.bits
        if not 0 < len(core) <= MAX_TABLE_BITS:
            return None
        cone = set(self.circuit.cone(self.limits.after([bits[position] for position in core], 1)))
        positions = sorted({*core, *(position for position in self.limits.held if bits[position] in cone)})
        return positions if len(positions) <= MAX_TABLE_BITS else None

    @cached_property
    def _step_gates(self) -> int:
        return len(self.circuit.cone([self.system.nexts[position] for position in self.limits.moving]))

    def _orbit(self, start: Assignment, limit: int | None = None) -> tuple[list[bytes], int]:
        state = bytes(self.circuit.evaluate(self.limits.settle(self.system.bits), start))
        return self.system.stepper.orbit(state, limit) if self.limits.moving else ([state], 0)

    def _lanes(self, goal: int, states: list[bytes], others: Assignment) -> int:
        """Bit j is the goal's value in the j-th state."""
        mask = (1 << len(states)) - 1
        cone = self.circuit.cone([goal])
        used, joined, width = set(cone), bits_text(b"".join(reversed(states))), len(self.system.bits)
        lanes = dict.fromkeys(others, mask)
        lanes.update(
            (bit, int(joined[index::width], 2)) for index, bit in enumerate(self.system.bits) if bit in used
        )
        return self.circuit.evaluate([goal], lanes, mask, cone)[0]

    def _found(self, cycle: list[bytes], first: int, others: Assignment) -> Found:
        return Found(cycle[first:] + cycle[:first], others | dict(zip(self.system.bits, cycle[first])))

    def _on_short_cycle(self, goal: int, periods: Sequence[int], shrink: Sequence[int] = ()) -> Found | None:
        for period in periods:
            if period * self._step_gates > _SHORT_CYCLE_GATES:
                break
            exact = self.circuit.all_of(
                (*self.limits.settle([self.system.valid, goal]), self.limits.returns(period))
            )
            with suppress(TooHard):
                if (start := self.solver.find(exact, conflicts=2_000)) is not None:
                    start = self.solver.smallest(exact, start, self.limits.settle(shrink))
                    return self._found(self._orbit(start)[0], 0, start)
        return None

    def shrunk(self, goal: int, found: Found, literals: Sequence[int]) -> Found:
        """Smaller means a shorter cycle, and then fewer of `literals` true."""
        period = len(found.cycle)
        periods = [*range(1, min(period, 5)), *([period] if period <= _DEEP else [])]
        with suppress(Undecided), allow(seconds_left() / 2):
            return self._on_short_cycle(goal, periods, literals) or found
        return found

    def distinct(
        self, goal: int, first: Found, literals: Sequence[int], whole_cycles: bool
    ) -> Iterator[Found]:
        """Small limit states that meet the goal and differ in `literals`."""
        outcome: Found | Cover = first
        while isinstance(outcome, Found):
            found = self.shrunk(goal, outcome, literals)
            yield found
            if whole_cycles and len(found.cycle) > _FIRST_ORBIT:
                return
            for state in found.cycle if whole_cycles else found.cycle[:1]:
                assignment = found.assignment | dict(zip(self.system.bits, state))
                goal = self.circuit.all_of((goal, self.solver.unlike(assignment, literals)))
            outcome = self.hunt(goal)


def up_to(count: int, candidates: Iterator[T]) -> list[T]:
    """The first candidate decides the claim, so the others get only half of the time that is left."""
    taken = [candidate for _, candidate in zip(range(1), candidates)]
    with suppress(Undecided), allow(seconds_left() / 2):
        for _, candidate in zip(range(count - 1), candidates):
            taken.append(candidate)
    return taken
