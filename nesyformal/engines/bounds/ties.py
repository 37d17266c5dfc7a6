"""What the bounds leave open because the margin is within rounding. In the exact reading, z3 takes it over."""

from fractions import Fraction

import numpy as np

from nesyformal.engines.bounds.multipliers import Tuned
from nesyformal.engines.bounds.violations import Violations
from nesyformal.errors import Undecided
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.evaluate import Irrational
from nesyformal.tensor.graph import Array, Unary
from nesyformal.tensor.intervals import unary_error
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.problem import Region

WITHIN_ROUNDING = "on some inputs the margin is within rounding error"
_UNDEFINED = "on some inputs a value overflows or is undefined, as in a division by zero"
_PATIENCE = {False: 64, True: 4096}  # ties in one box before the rest of it is given up, by float32 or not


def rounding_noise(layout: Layout, enclosure: Enclosure, rows: Array, tuned: Tuned) -> Array:
    """A generous estimate of what rounding costs each row's bound."""
    size = np.maximum(-enclosure.ranges[0][0][rows], enclosure.ranges[0][1][rows])
    noise = (np.abs(tuned.weights) * size).sum(axis=1) * (2.0**-23 if layout.problem.float32 else 1e-13)
    noise += np.abs(tuned.factors[:, layout.atom_positions]) @ np.nan_to_num(
        layout.surely - layout.never, posinf=0
    )
    for index, coefficients in tuned.trace.items():
        if index in enclosure.errors:
            noise += (np.abs(coefficients) * enclosure.errors[index][rows]).sum(axis=1)
        elif isinstance(node := layout.graph.nodes[index], Unary):
            noise += np.abs(coefficients).sum(axis=1) * unary_error(layout.rounding, node)[1]
    return np.asarray(noise * (3 if layout.problem.float32 else 1000))


class Ties:
    """For each box of the domain, the hull of its ties."""

    def __init__(self, layout: Layout):
        self.patience = _PATIENCE[layout.problem.float32]
        self.lower, self.upper = np.full(layout.lower.shape, np.inf), np.full(layout.lower.shape, -np.inf)
        self.counts = np.zeros(len(layout.lower), dtype=int)
        self.hopeless = np.zeros(len(layout.lower), dtype=bool)  # z3 cannot help either
        self.cause = WITHIN_ROUNDING

    @property
    def abandoned(self) -> Array:
        return self.counts > self.patience * np.where(self.hopeless, 16, 1)

    def note(self, boxes: Array, lower: Array, upper: Array, defined: bool) -> None:
        np.minimum.at(self.lower, boxes, lower)
        np.maximum.at(self.upper, boxes, upper)
        np.add.at(self.counts, boxes, 1)
        if not defined:
            self.cause = _UNDEFINED

    def note_point(self, box: int) -> None:
        """A point that exact evaluation has not cleared."""
        self.counts[box] += 1
        self.hopeless[box] = True

    def absorb(self, other: "Ties") -> None:
        self.lower, self.upper = np.minimum(self.lower, other.lower), np.maximum(self.upper, other.upper)
        self.counts += other.counts
        self.hopeless |= other.hopeless
        self.cause = self.cause if other.cause == WITHIN_ROUNDING else other.cause

    def resolve(self, boxes: list[int], violations: Violations) -> tuple[list[int], list[Region], str | None]:
        """Of boxes that are otherwise proved: those that are, the regions left to z3, and why others are not."""
        proved, spared, reason = [], [], None
        for box in boxes:
            if self.counts[box]:
                try:
                    region = self._region(violations.layout, box)
                    if not self._is_clear(region, violations):
                        continue
                except Undecided as error:
                    reason = str(error)
                    continue
                spared.append(region)
            proved.append(box)
        return proved, spared, reason

    def _region(self, layout: Layout, box: int) -> Region:
        lower, upper = layout.lower[box], layout.upper[box]
        if not self.abandoned[box]:
            margin = (upper - lower) * 1e-9  # another machine may clip the boxes a little differently
            lower, upper = (
                np.maximum(lower, self.lower[box] - margin),
                np.minimum(upper, self.upper[box] + margin),
            )
        return box, tuple(lower.tolist()), tuple(upper.tolist())

    def _is_clear(self, region: Region, violations: Violations) -> bool:
        problem = violations.layout.problem
        if problem.float32 or self.hopeless[region[0]]:
            raise Undecided(self.cause)
        from nesyformal.engines import smt
        from nesyformal.tensor.smt_script import script

        try:
            model = smt.solve(script(problem, region))
        except Irrational:
            raise Undecided(self.cause) from None
        if model is None:
            return True
        violations.offer(region[0], [Fraction(model[f"v0_{k}"]) for k in range(problem.graph.input_size)])
        violations.settle_for_unreplayed()
        if not violations.broken[region[0]] and not violations.enough:
            raise Undecided(self.cause)
        return False
