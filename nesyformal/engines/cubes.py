"""Spreads one hard SAT call over the cores, by cases on the variables that propagate most."""

from collections import Counter
from contextlib import closing
from functools import partial
from itertools import product

from nesyformal.clock import seconds_left
from nesyformal.engines.sat import Sat
from nesyformal.runner.workers import GRACE, run_tasks

_CANDIDATES = 300
_EXTRA_SPLITS = 3  # more cubes than cores, since their difficulty varies


def conquer(sat: Sat, goal: int, cores: int) -> dict[int, int] | None:
    """True inputs that meet `goal`, or None. Each worker starts from a copy of all that `sat` has learned."""
    splits = _split_nodes(sat, goal, (cores - 1).bit_length() + _EXTRA_SPLITS)
    tasks = [
        partial(_solve_cube, sat, [goal, *cube]) for cube in product(*[(node, -node) for node in splits])
    ]
    with closing(run_tasks(tasks, cores, seconds_left() + GRACE)) as outcomes:
        for _, outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
            if outcome is not None:
                return outcome
    return None


def _solve_cube(sat: Sat, assumed: list[int]) -> dict[int, int] | None:
    return sat.true_inputs() if sat.solve(assumed) else None


def _split_nodes(sat: Sat, goal: int, count: int) -> list[int]:
    circuit = sat.circuit
    uses = Counter(abs(operand) for node in circuit.cone([goal]) for operand in circuit.operands[node])

    def implied(*literals: int) -> int:
        consistent, found = sat.solver.propagate([sat.variables[literal] for literal in (goal, *literals)])
        return len(found) if consistent else 0

    base = implied()
    scores = {
        node: max(implied(node) - base, 0) * max(implied(-node) - base, 0) * fanout
        for node, fanout in uses.most_common(_CANDIDATES)
    }
    return sorted(scores, key=lambda node: -scores[node])[:count]
