"""Spreads one hard SAT call over the cores, by cases on the variables that propagate most."""

from collections import Counter
from contextlib import closing
from functools import partial
from itertools import product

from nesyformal.circuit import Circuit
from nesyformal.engines.sat import Sat
from nesyformal.runner.parts import spread

_CANDIDATES = 300
_EXTRA_SPLITS = 3  # more cubes than cores, since their difficulty varies


def conquer(sat: Sat, goal: int, cores: int) -> dict[int, int] | None:
    """True inputs that meet `goal`, or None."""
    splits = _split_nodes(sat, goal, (cores - 1).bit_length() + _EXTRA_SPLITS)
    solver = _CubeSolver(sat.circuit, sat)
    tasks = [partial(solver.solve, [goal, *cube]) for cube in product(*[(node, -node) for node in splits])]
    with closing(spread(tasks)) as outcomes:
        return next((found for _, found in outcomes if found is not None), None)


class _CubeSolver:
    """A forked worker starts from all that `sat` has learned; one on another machine starts afresh."""

    def __init__(self, circuit: Circuit, sat: Sat | None = None):
        self.sat = sat or Sat(circuit)

    def __reduce__(self) -> tuple[type, tuple[Circuit]]:
        return _CubeSolver, (self.sat.circuit,)

    def solve(self, assumed: list[int]) -> dict[int, int] | None:
        return self.sat.true_inputs() if self.sat.solve(assumed) else None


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
