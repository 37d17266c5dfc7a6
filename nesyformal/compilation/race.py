"""No one vtree or method suits every formula, and a bad one never finishes, so several take turns.

The attempt that has done the least work goes next. Work is counted in nodes rather than seconds, which makes
the result repeatable.
"""

from functools import cache, partial

from nesyformal.compilation import vtrees
from nesyformal.compilation.cone import Cone
from nesyformal.compilation.flat import FlatCircuit
from nesyformal.compilation.sdd import BottomUp
from nesyformal.compilation.top_down import TopDown

# In nodes, of which some 300,000 are made in a second.
_TURN = 2_000
_GRACE = 10_000
_LARGEST_MINIMISED = 10_000
_MOST_REORDERED = 400  # variables; with thousands, one search for a better vtree takes minutes
_MOST_SEARCHED = 20_000  # gates and variables; the masks of the top-down search grow as its square


class Race:
    """With `polish`, the others go on for a while after the first has finished, and the smallest wins."""

    def __init__(self, cone: Cone, vtree: vtrees.Vtree | None, polish: bool):
        self._cone = cone.flattened()
        self._polish = polish
        self._running: list[BottomUp | TopDown]
        self._running = [BottomUp(self._cone, lambda: vtree)] if vtree else _attempts(self._cone)
        self._finished: list[BottomUp | TopDown] = []

    @property
    def largest(self) -> int:
        """The size of the largest SDD in the making, which bounds how long one operation can take."""
        return max((attempt.size for attempt in self._running if isinstance(attempt, BottomUp)), default=0)

    @property
    def status(self) -> str:
        diagrams = (attempt for attempt in self._running + self._finished if isinstance(attempt, BottomUp))
        leader = max(diagrams, key=lambda attempt: attempt.steps)
        total = sum(len(gate) - 1 for gate in self._cone.gates)
        return f"{leader.steps:,} of {total:,} operations done, {leader.size:,} elements"

    def turn(self) -> FlatCircuit | None:
        """Give one attempt a turn. Returns the circuit once the race is over."""
        attempt = min(self._running, key=lambda attempt: attempt.work)
        if attempt.advance(_TURN):
            if not self._polish:
                return attempt.circuit
            self._running.remove(attempt)
            self._finished.append(attempt)
        if not self._finished or any(
            other.work < 2 * self._finished[0].work + _GRACE for other in self._running
        ):
            return None
        self._finished.sort(key=lambda attempt: attempt.circuit.edges)
        circuits = [self._finished[0].circuit]
        diagram = next((attempt for attempt in self._finished if isinstance(attempt, BottomUp)), None)
        if diagram and diagram.size < _LARGEST_MINIMISED and self._cone.variables <= _MOST_REORDERED:
            circuits.append(diagram.minimised())
        return min(circuits, key=lambda circuit: circuit.edges)


def _attempts(cone: Cone) -> list[BottomUp | TopDown]:
    structured = cache(partial(vtrees.by_elimination, cone))
    downward = tuple(vtrees.depth_first_order(cone))
    orders = dict.fromkeys([downward, tuple(range(cone.variables)), downward[::-1]])
    attempts: list[BottomUp | TopDown] = [BottomUp(cone, structured)]
    attempts += [BottomUp(cone, partial(vtrees.right_linear, order)) for order in orders]
    if cone.variables <= _MOST_REORDERED:
        attempts.append(BottomUp(cone, structured, adaptive=True))
    if len(cone.roots) == 1 and cone.variables + len(cone.gates) <= _MOST_SEARCHED:
        attempts.append(TopDown(cone))
    return attempts
