"""Counts the cycles that N does not fix. The fixed points are blocked all at once, and never listed."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from random import Random

from nesyformal.circuit import TRUE
from nesyformal.circuit.cases import true_cases
from nesyformal.circuit.tables import LANE_INPUTS
from nesyformal.claims.finite.limit_set import MAX_TABLE_BITS
from nesyformal.claims.finite.system import FROM_TEXT, System
from nesyformal.clock import check_time
from nesyformal.engines.counting import count
from nesyformal.engines.splitting import FEW_INPUTS, mostly_sums, splitting_order
from nesyformal.search.finite.hunt import FEW_NEURONS, Found, Hunter

_RUNS = 2048
_FOLLOWED_OPERANDS = 4_000_000  # in one update of all the runs that are followed to their cycles
_MANY_CYCLES = 3000  # of one period; from there on they are counted


def count_returning(hunter: Hunter, condition: int) -> int:
    """How many states with a settled upstream meet `condition`."""
    limits, system = hunter.limits, hunter.system
    free = [system.bits[position] for position in sorted({*limits.held, *limits.moving})]
    circuit = hunter.circuit
    root = circuit.all_of((*limits.settle([system.valid]), condition))
    if mostly_sums(circuit, root, circuit.cone([root])):
        order = splitting_order(circuit, root)
        if LANE_INPUTS < len(order) <= FEW_INPUTS:
            cases = true_cases(circuit, root, order)
            rows = sum(1 << len(order) - len(case) for case in cases if case is not None)
            return rows << len(free) >> len(order)
    return count(circuit, root, free)


class Attractors:
    """Periods are in single updates. `cycles` and `examples` hold what was found so far, should time run out."""

    def __init__(self, hunter: Hunter):
        self.hunter = hunter
        self.limits = hunter.limits
        self.system: System = hunter.system
        self.cycles: Counter[int] = Counter()
        self.examples: dict[int, list[bytes]] = {}
        self._listed: dict[bytes, int] = {}  # each state on a cycle that was listed, with its period
        self._counted: set[int] = set()

    def find_all(self) -> None:
        if not self.limits.core:
            return
        positions = sorted({*self.limits.held, *self.limits.moving})
        if len(positions) <= MAX_TABLE_BITS and self._has_wide_sums():
            self._tabulate(positions)
            return
        period = self.limits.energy_period if len(self.limits.core) > FEW_NEURONS else None
        if period and self.system.network.steps % period == 0:
            return
        for state in islice(self._random_ends(), _FOLLOWED_OPERANDS // self.system.stepper.cost + 1):
            self._follow(state)
        if period:
            self._count(period)
            return
        if not self.cycles:
            if not isinstance(outcome := self.hunter.hunt(self.limits.unstable), Found):
                return
            self._follow(outcome.cycle[0])
        depth = 4
        while needed := self._exhaust(depth):
            depth = max(needed, depth + depth // 2)

    def _has_wide_sums(self) -> bool:
        """Then SAT is of no use on an unrolling."""
        circuit, moves = self.hunter.circuit, self.limits.returns(1)
        return mostly_sums(circuit, moves, circuit.cone([moves]))

    def _tabulate(self, positions: list[int]) -> None:
        import numpy

        from nesyformal.claims.finite.successors import periodic_states, successor_table

        limits, system, circuit = self.limits, self.system, self.hunter.circuit
        bits = [system.bits[position] for position in positions]
        table = successor_table(circuit, bits, limits.after(bits, 1))
        states = numpy.flatnonzero(periodic_states(table))
        for start, end in system.spans:  # a held neuron keeps even bits that spell no value
            for lower, upper in pairwise(k for k, p in enumerate(positions) if start <= p < end):
                states = states[states >> lower & 1 >= states >> upper & 1]
        # Doubling spreads the least member of each cycle around it.
        least, jump = states, numpy.searchsorted(states, table[states])
        while ((spread := numpy.minimum(least, least[jump])) != least).any():
            check_time("telling cycles apart")
            least, jump = spread, jump[jump]
        firsts, periods = numpy.unique(least, return_counts=True)
        for period, index, number in zip(*numpy.unique(periods, return_index=True, return_counts=True)):
            if system.network.steps % period:
                state = {bit: int(firsts[index]) >> k & 1 for k, bit in enumerate(bits)}
                self._follow(bytes(circuit.evaluate(limits.settle(system.bits), state)))
                self.cycles[int(period)] = int(number)

    def _random_ends(self) -> Iterator[bytes]:
        """Where many runs at once have got to after a while: mostly on cycles, and mostly the same ones."""
        system, circuit, mask = self.system, self.hunter.circuit, (1 << _RUNS) - 1
        if system.valid != TRUE:
            return
        draw, cone = Random(0).getrandbits, circuit.cone(system.nexts)
        lanes = [draw(_RUNS) for _ in system.bits]
        for _ in range(24):
            check_time("simulating")
            lanes = circuit.evaluate(system.nexts, dict(zip(system.bits, lanes)), mask, cone)
        later = lanes
        for _ in range(system.network.steps):
            later = circuit.evaluate(system.nexts, dict(zip(system.bits, later)), mask, cone)
        moved = 0
        for before, after in zip(lanes, later):
            moved |= before ^ after
        table = "".join([f"{lane:0{_RUNS}b}" for lane in lanes]).encode().translate(FROM_TEXT)
        yield from dict.fromkeys(
            table[run::_RUNS] for run, bit in enumerate(f"{moved:0{_RUNS}b}") if bit == "1"
        )

    def _follow(self, state: bytes) -> tuple[list[bytes], int]:
        """The states of a cycle that is new, and the number of updates before the run met any cycle."""
        if state in self._listed:
            return [], 0
        run, entry = self.system.stepper.orbit(state)
        cycle, period = run[entry:], len(run) - entry
        if self.system.network.steps % period == 0 or period in self._counted or cycle[0] in self._listed:
            return [], entry
        self._listed.update(dict.fromkeys(cycle, period))
        self.cycles[period] += 1
        self.examples.setdefault(period, cycle)
        return cycle, entry

    def _exhaust(self, depth: int) -> int:
        """List the cycles through the `depth`-th successors. Gives 0, or a greater depth if one is on no cycle."""
        from nesyformal.engines.sat import Sat

        limits, system, circuit = self.limits, self.system, self.hunter.circuit
        sat = Sat(circuit)
        # Held and moving bits determine the others.
        positions = sorted({*limits.held, *limits.moving})
        end = limits.after([system.bits[position] for position in positions], depth)
        settled = limits.settle(system.bits)
        cone = circuit.cone(settled)

        def block(states: list[bytes]) -> None:
            for state in states:
                sat.assert_any(
                    [-literal if state[position] else literal for position, literal in zip(positions, end)]
                )

        def block_period(period: int) -> None:
            sat.assert_any(limits.after([-limits.returns(period)], depth))

        sat.load(end)
        sat.assert_any(limits.settle([system.valid]))
        for period in {system.network.steps, *self._counted}:
            block_period(period)
        block([state for state, period in self._listed.items() if period not in self._counted])
        while sat.solve():
            start = bytes(circuit.evaluate(settled, sat.true_inputs(), 1, cone))
            cycle, entry = self._follow(system.stepper.following(start, depth)[-len(start) :])
            if entry:
                return depth + entry
            block(cycle)
            if self.cycles[len(cycle)] >= _MANY_CYCLES:
                self._count(len(cycle))
                block_period(len(cycle))
        return 0

    def _count(self, period: int) -> None:
        limits, circuit = self.limits, self.hunter.circuit
        for divisor in range(2, period + 1):
            if period % divisor == 0 and divisor not in self._counted and self.system.network.steps % divisor:
                sooner = [-limits.returns(shorter) for shorter in range(1, divisor) if divisor % shorter == 0]
                states = count_returning(self.hunter, circuit.all_of([limits.returns(divisor), *sooner]))
                self.cycles[divisor] = states // divisor
                self._counted.add(divisor)
