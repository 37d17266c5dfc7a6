"""Satisfiability of a circuit's literal: a truth table if it is small, then random trials, then SAT and splitting."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from random import Random
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, proxy

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.circuit.cases import true_cases
from nesyformal.circuit.tables import LANE_INPUTS, table_blocks
from nesyformal.clock import check_time, cores
from nesyformal.engines.splitting import FEW_INPUTS, mostly_sums, splitting_order
from nesyformal.errors import Undecided, confirm
from nesyformal.obligations import Evidence, Unsatisfiable

if TYPE_CHECKING:
    from nesyformal.engines.sat import Sat

Assignment = dict[int, int]  # 1 for each true input; see Circuit.evaluate

_MAX_TABLE_INPUTS = 32
_QUICK_TABLE = 30_000  # gate evaluations, on a block each: about what loading the SAT solver takes
_ONE_PASS_TABLE = 400_000  # gates whose lanes fit in memory together
_TABLE_WORK_PER_CONFLICT = 200
_TRIALS = 256
_MANY_CASES = 64
_CONFLICTS_ALONE = 20_000  # before the other cores are called in
_TURN_CONFLICTS = 4_000  # what a turn of SAT and splitting together is worth
_TURN_SLICES = 15
_SLOW_TO_LOAD = 10_000  # gates that take the SAT solver as long as numba takes to start
_BY_TABLE = Evidence({"method": "table"})


class TooHard(Undecided):
    """The effort that the caller allowed did not suffice."""


class Solver:
    def __init__(self, circuit: Circuit):
        self.circuit = circuit
        self.refuted = {FALSE}
        self.certifying = False  # then a hard goal is solved once, with its proof, and not twice
        self.evidence: dict[int, Evidence] = {}

    @cached_property
    def sat(self) -> "Sat":
        from nesyformal.engines.sat import Sat

        return Sat(self.circuit)

    def find(self, *literals: int, conflicts: int | None = None) -> Assignment | None:
        """Inputs that make all the literals true, or None if there are none."""
        goal = self.circuit.all_of(literals)
        if goal in self.refuted:
            return None
        if goal == TRUE:
            return {}
        check_time("searching for an assignment")
        cone = self.circuit.cone([goal])
        inputs = [node for node in cone if not self.circuit.operands[node]]
        work = _table_work(cone, inputs)
        if work is not None and work <= (_QUICK_TABLE if len(inputs) > LANE_INPUTS else _ONE_PASS_TABLE):
            found = self._enumerate(goal, inputs, cone)
        elif (found := self._try_at_random(goal, inputs, cone)) is None:
            found = self._search(goal, inputs, cone, conflicts)
        if found is None:
            self.refuted.add(goal)
        return found

    def _search(
        self, goal: int, inputs: list[int], cone: list[int], conflicts: int | None
    ) -> Assignment | None:
        """SAT gets as long as a truth table would take, if there can be one."""
        work = _table_work(cone, inputs)
        table_effort = math.inf if work is None else _conflicts_worth(work, cone)
        effort = min(table_effort, conflicts or math.inf)
        few = len(inputs) <= FEW_INPUTS
        if (few or effort > _TURN_CONFLICTS) and mostly_sums(self.circuit, goal, cone):
            try:
                return self._take_turns(goal, inputs, cone, effort if few else _TURN_CONFLICTS)
            except TooHard:
                effort = 1 if few else effort
        sat = self.sat
        answer = _solve(sat, goal, int(min(effort, _CONFLICTS_ALONE)))
        if answer is None and self.certifying and effort > _CONFLICTS_ALONE:
            sat = _logging_solver(self.circuit, goal)
        while answer is None and (effort := effort - _CONFLICTS_ALONE) > 0:
            if effort > 50 * _CONFLICTS_ALONE and (shared := cores()) > 1:
                from nesyformal.engines.cubes import conquer

                found = conquer(sat, goal, shared)
                return found and dict.fromkeys(found.keys() & inputs, 1)
            answer = sat.solve([goal], int(min(effort, _CONFLICTS_ALONE)))
        if answer:
            return dict.fromkeys(sat.true_inputs().keys() & inputs, 1)
        if answer is None and conflicts is not None and table_effort > conflicts:
            raise TooHard("the SAT solver ran out of effort")
        found = self._enumerate(goal, inputs, cone) if answer is None else None
        if found is None and sat is not self.sat:
            self.evidence[goal] = _BY_TABLE if answer is None else sat.refutation()
        return found

    def _take_turns(self, goal: int, inputs: list[int], cone: list[int], effort: float) -> Assignment | None:
        """Splitting is far better than SAT at wide sums, and far worse at all else, so they alternate."""
        order = splitting_order(self.circuit, goal)
        cases = true_cases(self.circuit, goal, order)
        sat_turn = _TURN_SLICES // 3 if len(cone) > _SLOW_TO_LOAD else 0
        for number, case in enumerate(chain([None], cases)):
            if case is not None:
                return dict.fromkeys(set(compress(order, case)).intersection(inputs), 1)
            is_sat_turn = number % _TURN_SLICES == sat_turn
            if is_sat_turn and (answer := _solve(self.sat, goal, _TURN_CONFLICTS // 4)) is not None:
                return dict.fromkeys(self.sat.true_inputs().keys() & inputs, 1) if answer else None
            if number * _TURN_CONFLICTS > effort * _TURN_SLICES:
                raise TooHard("splitting ran out of effort")
        names = [self.circuit.input_names[node] for node in order]
        self.evidence[goal] = Evidence({"method": "cases", "order": names})
        return None

    def _enumerate(self, goal: int, inputs: list[int], cone: list[int]) -> Assignment | None:
        for lanes, (hits,) in table_blocks(self.circuit, [goal], inputs, cone):
            if hits:
                return _lightest_lane(lanes, hits)
        return None

    def _try_at_random(self, goal: int, inputs: list[int], cone: list[int]) -> Assignment | None:
        """Inputs are true with probability 1/2, 1/8 and 7/8 in a third of the lanes each."""
        draw = Random(len(cone)).getrandbits
        lanes = {}
        for node in inputs:
            first, second, third = draw(_TRIALS), draw(_TRIALS), draw(_TRIALS)
            lanes[node] = (
                (first & second & third) | first << _TRIALS | (first | second | third) << 2 * _TRIALS
            )
        (hits,) = self.circuit.evaluate([goal], lanes, (1 << 3 * _TRIALS) - 1, cone)
        lowest = hits & -hits
        return {node: 1 for node in inputs if lanes[node] & lowest} if hits else None

    def smallest(self, goal: int, found: Assignment, literals: Sequence[int]) -> Assignment:
        """Make fewer of `literals` true while `goal` holds, until none can go or a fixed effort is spent."""
        circuit = self.circuit
        for _ in range(min(64, 200_000 // (len(circuit.cone([goal, *literals])) + 1))):
            values = circuit.evaluate(literals, found)
            stay_false = [-literal for literal, value in zip(literals, values) if not value]
            true = [literal for literal, value in zip(literals, values) if value]
            try:
                better = self.find(goal, *stay_false, -circuit.all_of(true), conflicts=2_000)
            except TooHard:
                break
            if better is None:
                break
            found = better
        return found

    def unlike(self, assignment: Assignment, literals: Sequence[int]) -> int:
        """The literal for: one of `literals` has another value than under `assignment`."""
        values = self.circuit.evaluate(literals, assignment)
        return self.circuit.any_of(
            [-literal if value else literal for literal, value in zip(literals, values)]
        )

    def distinct(self, goal: int, literals: Sequence[int]) -> Iterator[Assignment]:
        """Small assignments that meet `goal` and differ in `literals`."""
        while (found := self.find(goal)) is not None:
            found = self.smallest(goal, found, literals)
            yield found
            goal = self.circuit.all_of((goal, self.unlike(found, literals)))


def _table_work(cone: list[int], inputs: list[int]) -> int | None:
    return len(cone) << max(0, len(inputs) - LANE_INPUTS) if len(inputs) <= _MAX_TABLE_INPUTS else None


def _conflicts_worth(work: int, cone: list[int]) -> int:
    """A conflict costs more in a larger circuit."""
    return work // (_TABLE_WORK_PER_CONFLICT + len(cone) // 8)


def _lightest_lane(lanes: dict[int, int], hits: int) -> Assignment:
    """The hit with the fewest true inputs."""
    exactly = [hits]  # by number of true inputs so far
    for column in lanes.values():
        exactly = [(same & ~column) | (fewer & column) for same, fewer in zip([*exactly, 0], [0, *exactly])]
    best = next(filter(None, exactly))
    return {node: 1 for node, column in lanes.items() if column & best & -best}


def _solve(sat: "Sat", goal: int, conflicts: int | None) -> bool | None:
    """A wide disjunction, such as "some neuron differs", is taken case by case: each is local and quick."""
    sat.load([goal])
    cases = sat.circuit.operands[-goal] if goal < 0 else ()
    for case in cases if len(cases) >= _MANY_CASES else ():
        if (answer := sat.solve([-case], 100)) is not False:
            if answer:
                return True
            break
    return sat.solve([goal], conflicts)


_solvers: WeakKeyDictionary[Circuit, Solver] = WeakKeyDictionary()


def solver_for(circuit: Circuit) -> Solver:
    """The circuit's own solver, which remembers what it has refuted and learned."""
    if circuit not in _solvers:
        _solvers[circuit] = Solver(proxy(circuit))
    return _solvers[circuit]


def holds(obligation: Unsatisfiable) -> bool:
    return solver_for(obligation.circuit).find(obligation.literal) is None


def _logging_solver(circuit: Circuit, goal: int) -> "Sat":
    """A solver of its own, so that a certificate's files hold this goal and nothing else."""
    from nesyformal.engines.sat import Sat

    sat = Sat(circuit, logging=True)
    sat.assert_any([goal])
    return sat


def certify(obligation: Unsatisfiable) -> Evidence:
    circuit, goal = obligation.circuit, obligation.literal
    if evidence := solver_for(circuit).evidence.get(goal):
        return evidence
    cone = circuit.cone([goal])
    work = _table_work(cone, [node for node in cone if not circuit.operands[node]])
    if work == len(cone) and _QUICK_TABLE < work <= _ONE_PASS_TABLE:
        return _BY_TABLE  # quicker to check, and far smaller, than a large DIMACS file
    sat = _logging_solver(circuit, goal)
    answer = _solve(sat, goal, None if work is None else 2_000 + _conflicts_worth(work, cone))
    confirm(not answer, "the obligation is satisfiable")
    return _BY_TABLE if answer is None else sat.refutation()
