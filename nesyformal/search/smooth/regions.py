"""Plans the refinement of invariant regions: shrink while that helps, then split where it matters most."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nesyformal.claims.smooth.contraction import around_fixed_point
from nesyformal.claims.smooth.decoding import network_of
from nesyformal.claims.smooth.regions import (
    CONTRACT,
    KEEP,
    SHRINK,
    Region,
    arrays_of,
    refine,
    state_box,
    unbounded,
)
from nesyformal.context import Context
from nesyformal.errors import Undecided
from nesyformal.networks.smooth_arrays import Arrays

_MAX_BOXES = 512  # in a region that is split again
_MAX_EFFORT = 60_000_000
_MOVE_EFFORT = 3_000
_MAX_BAD = 4  # one region that stays bad already rules a proof out
_NARROWEST = 2.0**-20


def absorbing_radii(context: Context) -> list[str]:
    """The sum of |W|^k over the unbounded neurons, if that converges, with room to spare."""
    arrays, loose = arrays_of(context), unbounded(network_of(context.theory))
    sizes = np.maximum(abs(arrays.low), abs(arrays.high))[None]
    sizes[0, loose] = 1
    for _ in range(20_000 if loose else 1):
        reach = arrays.summed(arrays.gathered(sizes) * abs(arrays.weights))[0, loose] * (1 + 2.0**-30)
        if (reach < sizes[0, loose]).all():
            return [str(int(radius)) for radius in sizes[0, loose]]
        if reach.max() > 2.0**50:
            break
        sizes[0, loose] = np.ceil(reach * (1 + 2.0**-14)) + 1
    name = network_of(context.theory).names[loose[0]]
    raise Undecided(
        f"nothing bounds {name}, so its runs may have no limit point; if they do, list it under `ranges`"
    )


def plan(
    context: Context, updates: int, is_good: Callable[[Region], bool]
) -> tuple[dict[str, Any], list[Region], list[Region]]:
    """The argument, the regions that it ends with, and those of them that are not good."""
    arrays, radii = arrays_of(context), absorbing_radii(context)
    # A neuron that only follows held ones narrows when they do.
    free = arrays.moving | arrays.held
    influence = np.bincount(arrays.sources, abs(arrays.weights), arrays.size + 1)[:-1] * free
    pending: list[tuple[Region, float]] = [(state_box(context, radii), np.inf)]
    moves: list[int] = []
    kept: list[Region] = []
    bad: list[Region] = []
    effort = 0
    while pending:
        region, earlier = pending.pop()
        good, size = is_good(region), float((region.upper - region.lower).sum())
        move = KEEP
        if not good and effort < _MAX_EFFORT and len(bad) < _MAX_BAD:
            move = SHRINK if size < 0.9 * earlier else _best_split(arrays, region, influence)
            if move >= 0 and len(region.lower) == updates == 1:
                lower, upper = around_fixed_point(arrays, *region)
                move = CONTRACT if (upper - lower).sum() < 0.5 * size else move
        moves.append(move)
        if move == KEEP:
            kept.append(region)
            bad += [] if good else [region]
            continue
        boxes = len(region.lower)
        effort += (
            _MOVE_EFFORT
            + arrays.size**2
            + boxes * (updates * len(arrays.weights) + 100 + boxes * arrays.size // 20)
        )
        pending += [(part, size) for part in refine(arrays, region, move, updates)]
    return {"radii": radii, "plan": moves}, kept, bad


def _best_split(arrays: Arrays, region: Region, influence: Any) -> int:
    widths = (region.upper - region.lower).max(axis=0)
    scores = np.where(widths > _NARROWEST, widths * influence, 0)
    # Held inputs with two values part the runs for good.
    if (separating := scores * (arrays.held & arrays.two_valued)).any():
        scores = separating
    return int(scores.argmax()) if scores.any() and len(region.lower) <= _MAX_BOXES else KEEP


def centres(arrays: Arrays, regions: list[Region], count: int) -> Any:
    """Starts in the regions that are in doubt, the first of which are the likeliest to hold a failure."""
    lower, upper = (np.concatenate(ends) for ends in zip(*regions))
    middles = (lower + upper) / 2
    middles = np.where(arrays.two_valued, np.where(lower > arrays.low, arrays.high, arrays.low), middles)
    return np.concatenate([middles[:_MAX_BAD], middles[_MAX_BAD :: len(middles) // count + 1]])
