"""Whether the network draws together the states of a box, in a weighted maximum norm or the Euclidean one.

Both rest on the bound diag(slopes) · W on the Jacobian. Neurons that no cycle feeds are left out: they have long
been constant along any run. A box here is one row of lower ends and one of upper ends.
"""

from math import ceil, inf, prod

import numpy as np

from nesyformal.networks.smooth_arrays import GRID, Array, Arrays

_RATE = 1 - 2.0**-12
_MAX_POWERS = 300
_MAX_DENSE = 2000  # neurons on or below a cycle
_SETTLING = 100  # updates


def contracts(arrays: Arrays, lower: Array, upper: Array, updates: int) -> bool:
    """If so, a run that stays in the box is a Cauchy sequence, and by continuity its limit is a fixed point."""
    slopes = []
    for _ in range(updates):
        slopes.append(np.where(arrays.moving, arrays.steepest(lower, upper), 0))
        lower, upper = arrays.image(lower, upper)
    if not np.isfinite(slopes).all():
        return False
    return _in_maximum_norm(arrays, slopes) or prod(_euclidean_rate(arrays, each) for each in slopes) < _RATE


def _in_maximum_norm(arrays: Arrays, slopes: list[Array]) -> bool:
    """A positive vector that the absolute Jacobian shrinks gives the weights of such a norm."""
    norm = np.ones_like(slopes[0])
    for _ in range(_MAX_POWERS):
        stretched = norm * arrays.moving
        for slope in slopes:
            terms = arrays.gathered(stretched, 0) * abs(arrays.weights)
            stretched = slope * arrays.summed(terms) * (1 + arrays.slack) + 2.0**-300 * arrays.moving
            if stretched.max() > 2.0**200:  # beyond this, the term above would not cover underflow
                return False
        if (stretched <= _RATE * norm).all():
            return True
        norm = 1 + stretched / _RATE
    return False


def _euclidean_rate(arrays: Arrays, slopes: Array) -> float:
    """The largest singular value is backward stable, so rounding it up this far covers its error."""
    own = slopes[0, arrays.moving]
    if not 0 < len(own) <= _MAX_DENSE or not np.isfinite(own).all():
        return inf
    largest = float(np.linalg.norm(own[:, None] * arrays.matrix(arrays.moving), 2))
    return ceil(largest * (1 + 2.0**-20) * 4096 + 0.5) / 4096


def around_fixed_point(arrays: Arrays, lower: Array, upper: Array) -> tuple[Array, Array]:
    """A box that every run that stays in this one ends up in.

    An update brings a state nearer to any centre c in the box, by |x′ − c| ≤ rate · |x − c| + |c′ − c|. So the run
    ends up within any radius above |c′ − c| / (1 − rate).
    """
    rate, moving = _euclidean_rate(arrays, arrays.steepest(lower, upper)), arrays.moving
    if rate >= 1:
        return lower, upper
    centre = (lower + upper) / 2
    for _ in range(_SETTLING):
        centre = np.where(moving, arrays.update(centre), centre)
    centre = (np.round(centre * GRID) / GRID).clip(lower, upper)
    least, most = arrays.image(np.where(moving, centre, lower), np.where(moving, centre, upper))
    drift = np.linalg.norm(np.maximum(most - centre, centre - least)[0, moving])
    radius = np.where(moving, drift / (1 - rate) * (1 + 2.0**-20) + (1 + abs(centre)) / GRID, inf)
    return (
        np.maximum(lower, np.floor((centre - radius) * GRID) / GRID),
        np.minimum(upper, np.ceil((centre + radius) * GRID) / GRID),
    )
