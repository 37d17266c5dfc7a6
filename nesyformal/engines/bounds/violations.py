"""Turns promising float points into replayed counterexamples."""

from fractions import Fraction

import numpy as np

from nesyformal.tensor.graph import Array
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.points import is_violation
from nesyformal.tensor.problem import Box, Point

_NEAR = 1e-6  # a point that misses by less may still be a violation once rounded
_TRIES = 3  # failed replays for each batch of proposals


class Violations:
    def __init__(self, layout: Layout, wanted: int, every_box: bool):
        self.layout = layout
        self.wanted, self.every_box = wanted, every_box
        self.found: list[tuple[int, Point]] = []
        self.unreplayed: list[tuple[int, Point]] = []  # violations that the user's float32 run does not show
        self.broken = np.zeros(len(layout.lower), dtype=bool)
        self._tried: set[tuple[int, tuple[Fraction, ...]]] = set()

    @property
    def enough(self) -> bool:
        return bool(self.broken.all()) if self.every_box else len(self.found) >= self.wanted

    def propose(self, boxes: Array, points: Array, scores: Array) -> None:
        failures = 0
        (near,) = np.nonzero(scores > -_NEAR)
        for row in near[np.argsort(-scores[near], kind="stable")]:
            box = int(boxes[row])
            if self.enough or failures >= _TRIES:
                return
            if not (self.every_box and self.broken[box]):
                ends = self.layout.problem.domain.boxes[box]
                choices = [_as_float32(points[row], ends)]
                if not self.layout.problem.float32 and scores[row] >= 0:
                    choices.append(
                        [min(max(Fraction(x), a), b) for x, a, b in zip(points[row].tolist(), *ends)]
                    )
                failures += not any(self.offer(box, point) for point in choices)

    def offer(self, box: int, point: Point) -> bool:
        problem = self.layout.problem
        if (
            (key := (box, tuple(point))) in self._tried
            or self.enough
            or (self.every_box and self.broken[box])
        ):
            return False
        self._tried.add(key)
        if not is_violation(self.layout, box, point):
            return False
        if not problem.float32 and problem.graph.original is not None and not problem.replays(point):
            self.unreplayed.append((box, point))
            return False
        self.accept(box, point)
        return True

    def accept(self, box: int, point: Point) -> None:
        self.found.append((box, point))
        self.broken[box] = True

    def settle_for_unreplayed(self) -> None:
        for box, point in self.unreplayed:
            if not self.enough and not (self.every_box and self.broken[box]):
                self.accept(box, point)


def _as_float32(point: Array, box: Box) -> Point:
    """The nearest float32 inside the box or, where there is none, an end of the box."""
    with np.errstate(over="ignore"):
        rounded = np.nan_to_num(point.astype(np.float32))
    result = []
    for value, low, high in zip(rounded, *box):
        x = Fraction(float(value))
        if not low <= x <= high:
            x = Fraction(float(np.nextafter(value, np.float32(3e38 if x < low else -3e38))))
        result.append(min(max(x, low), high))
    return result
