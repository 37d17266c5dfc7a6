"""Traps for cycles that attract in no box, as those of dense networks do: the run shadows its own first lap.

Let e be the run's offset from that lap, repeated. While |e| ≤ radius, e′ = A e + η, where A is a fixed Jacobian for
each phase, and η is at most the Jacobian's spread times the radius, plus the gap that closes the lap. Then |e| is at
most |η| times the sum of the norms of all products of the A. Norms are maximum norms, and held neurons have no offset.
"""

from math import inf

import numpy as np

from nesyformal.clock import check_time
from nesyformal.networks.smooth_arrays import GRID, Array, Arrays
from nesyformal.networks.smooth_exact import Box

_MAX_ENTRIES = 1_000_000  # of all the Jacobians
_MAX_PRODUCTS = 2000


def shadows(arrays: Arrays, run: list[Box], grid: int, radius: int) -> list[Box] | None:
    """Boxes that a run visits in turn for ever, given one lap of it and the state after. `radius` is on the grid."""
    free = ~arrays.held
    boxes = [
        [(low - radius * moves, high + radius * moves) for (low, high), moves in zip(box, free.tolist())]
        for box in run[:-1]
    ]
    unit = int(GRID)
    ends = [[(low * unit // grid, -(-high * unit // grid)) for low, high in box] for box in boxes]
    exact_as_floats = all(abs(end) < 2**53 for box in ends for both in box for end in both)
    if not exact_as_floats or not 0 < len(boxes) * free.sum() ** 2 <= _MAX_ENTRIES:
        return None
    lower, upper = np.array(ends, float).transpose(2, 0, 1) / GRID
    slopes, weights = arrays.steepest(lower, upper)[:, free], arrays.matrix(free)
    gap = max(max(last[1] - first[0], first[1] - last[0]) for first, last in zip(run[0], run[-1]))
    if not np.isfinite(slopes).all() or gap >= radius:
        return None
    spread = (arrays.slope_spread(lower, upper)[:, free] * abs(weights).sum(axis=1)).max()
    return boxes if (spread + gap / radius) * _gain(slopes[:, :, None] * weights) < 0.99 else None


def _gain(jacobians: Array) -> float:
    """Bounds the sum over m of the largest norm of a product of m successive Jacobians."""
    size = jacobians.shape[1]
    rounding = (size + 1) * 2.0**-52 * abs(jacobians).sum(axis=2).max()
    products, total = np.broadcast_to(np.eye(size), jacobians.shape), 1.0
    for length in range(_MAX_PRODUCTS):
        check_time("bounding the offset from a cycle")
        products = np.roll(jacobians, -length, axis=0) @ products
        norm = float(abs(products).sum(axis=2).max())
        total += norm
        # Below this, rounding adds under 2% to the total and under 0.02 to the last norm.
        if rounding * total**2 > 0.01:
            break
        if norm <= 0.5:
            return 1.02 * total / (1 - 0.52)
    return inf
