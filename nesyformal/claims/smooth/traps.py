"""Replays a real cycle: a run enters a box that `period` updates map into itself, or shadows its first lap.

The run then comes back to that box, and to each of its images, for ever. They are compact, so each holds a
limit point, and whatever is true throughout one of them is true of a member of X_inf.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nesyformal.claims.smooth.decoding import enclosures_of, start_of
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.logic.knowledge import Interpretation
from nesyformal.networks.smooth_exact import Box, Enclosures, is_inside
from nesyformal.results import MAX_STATES_SHOWN, Counterexample

MAX_UPDATES = 100_000
MARGIN_PARTS = 10**12  # a stored margin or radius counts these parts of 1


@dataclass
class Trap:
    boxes: list[Box]
    states: list[dict[str, float]]  # of the run, one in each box

    def counterexample(self, interpretation: Interpretation | None, broken: Sequence[str]) -> Counterexample:
        return Counterexample(self.states, interpretation, len(self.states), broken)


def widened(box: Box, margins: Sequence[Sequence[int]], grid: int) -> Box:
    part = grid // MARGIN_PARTS
    return [
        (low - below * part, high + above * part)
        for (low, high), (below, above) in zip(box, margins, strict=True)
    ]


def replay(context: Context, stored: Mapping[str, Any]) -> Trap:
    """`updates` after `start`, the run begins a lap of the cycle."""
    exact, period, updates = enclosures_of(context), stored["period"], stored["updates"]
    confirm(1 <= period <= MAX_STATES_SHOWN and 0 <= updates <= MAX_UPDATES, "a trap has no period")
    run = [exact.run(start_of(context, stored["start"]), updates)]
    for _ in range(period):
        run.append(exact.update(run[-1]))
    if "radius" in stored:
        boxes = _shadowing(context, run, stored["radius"])
    else:
        boxes = _invariant(exact, run, stored["margins"])
    return Trap(boxes, list(map(exact.named, run[:period])))


def _invariant(exact: Enclosures, run: list[Box], margins: Sequence[Sequence[int]]) -> list[Box]:
    confirm(all(type(size) is int for pair in margins for size in pair), "a margin is not whole")
    boxes = [widened(run[0], margins, exact.grid)]
    confirm(is_inside(run[0], boxes[0]), "the run does not enter its trap")
    for _ in run[1:]:
        boxes.append(exact.update(boxes[-1]))
    confirm(is_inside(boxes.pop(), boxes[0]), "a trap is not invariant")
    return boxes


def _shadowing(context: Context, run: list[Box], radius: int) -> list[Box]:
    from nesyformal.claims.smooth.regions import arrays_of
    from nesyformal.claims.smooth.shadowing import shadows

    confirm(type(radius) is int and radius > 0, "a radius is not whole and positive")
    grid = enclosures_of(context).grid
    boxes = shadows(arrays_of(context), run, grid, radius * (grid // MARGIN_PARTS))
    confirm(boxes, "the run may stray from its cycle")
    return boxes or []
