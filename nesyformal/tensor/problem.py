"""The question that the bounds engine answers: does any input of a domain make a condition true?"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nesyformal.obligations import Obligation
from nesyformal.tensor.conditions import Condition, Number, holds
from nesyformal.tensor.graph import Array, Graph

Point = Sequence[Fraction]


class Box(NamedTuple):
    lower: tuple[Fraction, ...]
    upper: tuple[Fraction, ...]

    @staticmethod
    def of(lower: Sequence[Number] | Array, upper: Sequence[Number] | Array) -> "Box":
        """A float means its exact binary value."""
        return Box(
            *(tuple(map(Fraction, np.array(end, dtype=object).ravel().tolist())) for end in (lower, upper))
        )


@dataclass(frozen=True)
class Domain:
    """A union of boxes.

    An input in `two_valued` takes only the two ends of its range, which are small integers. Of each of
    `one_hot`, disjoint sets of inputs that are 0 or 1, exactly one is 1.
    """

    boxes: tuple[Box, ...]
    two_valued: frozenset[int] = frozenset()
    one_hot: tuple[tuple[int, ...], ...] = ()

    @staticmethod
    def boolean(size: int, false: int = 0) -> "Domain":
        return Domain((Box.of([false] * size, [1] * size),), frozenset(range(size)))

    def contains(self, box: int, point: Point) -> bool:
        ends = self.boxes[box]
        return (
            len(point) == len(ends.lower)
            and all(low <= x <= high for low, x, high in zip(ends.lower, point, ends.upper))
            and all(point[k] in (ends.lower[k], ends.upper[k]) for k in self.two_valued)
            and all(sum(point[k] for k in group) == 1 for group in self.one_hot)
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """Is there an input in `domain` that makes `violation` true?

    With `float32`, "no" must hold both in real arithmetic and for every float32 run of the network, and
    "yes" must show in a float32 run. Without it, the network is read in real arithmetic alone.
    """

    graph: Graph
    domain: Domain
    violation: Condition
    float32: bool = True

    def run(self, point: Point) -> list[Fraction] | None:
        """The outputs of the user's own model, or None if there is none or they are not finite."""
        if self.graph.original is None:
            return None
        with np.errstate(over="ignore"):
            outputs = self.graph.original(np.array([[float(x) for x in point]], dtype=np.float32))[0]
        return [Fraction(y) for y in outputs.tolist()] if np.isfinite(outputs).all() else None

    def replays(self, point: Point) -> bool:
        """Whether the user's own model shows the violation."""
        outputs = self.run(point)
        return outputs is not None and holds(self.violation, point, outputs)


Region = tuple[int, tuple[float, ...], tuple[float, ...]]  # a box of the domain, and corners within it


@dataclass(frozen=True)
class NoViolation(Obligation):
    """These boxes of the domain hold no violation, except perhaps within the `spared` regions."""

    kind = "bounds"
    problem: Problem
    boxes: tuple[int, ...]
    spared: tuple[Region, ...] = ()


def round_down(value: Fraction) -> float:
    return _quotient_down(value.numerator, value.denominator)


def round_up(value: Fraction) -> float:
    return -_quotient_down(-value.numerator, value.denominator)


def _quotient_down(top: int, bottom: int) -> float:
    try:
        near = top / bottom
    except OverflowError:
        return sys.float_info.max if top > 0 else -math.inf
    near_top, near_bottom = near.as_integer_ratio()  # comparing a float with a fraction is far slower
    return near if near_top * bottom <= top * near_bottom else math.nextafter(near, -math.inf)


def float32_below(values: Array) -> Array:
    """The greatest float32 that is no greater, as a float64."""
    with np.errstate(over="ignore"):
        near = values.astype(np.float32)
    return np.where(near <= values, near, np.nextafter(near, np.float32(-np.inf))).astype(np.float64)
