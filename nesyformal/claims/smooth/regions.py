"""Invariant regions: sets of closed boxes, such that every run ends up staying in one of the sets.

At first there is one box, the state space. A run that stays in a region moves along the graph in which a box
leads to those that its image meets, so it ends up in one strongly connected component. Each component, cut
down to the images that reach it, is a region again. A *plan* says where to split and when to stop.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

import numpy as np

from nesyformal.claims.smooth.contraction import around_fixed_point, contracts
from nesyformal.claims.smooth.decoding import Cube, Decoder, network_of
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.exact import exact
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.networks.smooth_arrays import GRID, Array, Arrays

KEEP, SHRINK, CONTRACT = -1, -2, -3  # any other move of a plan splits each box at that neuron
MAX_BOXES = 2048
_SHRINKINGS = 8


class Region(NamedTuple):
    lower: Array  # a row for each box
    upper: Array

    def hull(self) -> tuple[Array, Array]:
        return self.lower.min(axis=0, keepdims=True), self.upper.max(axis=0, keepdims=True)


def arrays_of(context: Context) -> Arrays:
    return context.once("arrays", lambda: Arrays(network_of(context.theory)))


def unbounded(network: SmoothNetwork) -> list[int]:
    return [position for position, (low, high) in enumerate(network.ranges) if low == -inf or high == inf]


def state_box(context: Context, radii: Sequence[str]) -> Region:
    """`radii` bound the unbounded neurons. If the box maps strictly into itself, a larger one shrinks to it."""
    network, arrays = network_of(context.theory), arrays_of(context)
    loose = dict(zip(unbounded(network), map(exact, radii), strict=True))
    lower, upper = arrays.ends[0, 0].copy(), arrays.ends[1, 1].copy()
    for position, radius in loose.items():
        unit = network.units[position]
        assert unit is not None
        reach = abs(unit.bias) + sum(
            abs(weight) * (loose[source] if source in loose else max(map(abs, network.ranges[source])))
            for source, weight in zip(unit.sources, unit.weights)
        )
        whole = radius.denominator == 1 and 0 < radius < 2**53
        confirm(whole and Fraction(reach, unit.scale) < radius, "the stored radii do not absorb every run")
        lower[position], upper[position] = (
            max(lower[position], -int(radius)),
            min(upper[position], int(radius)),
        )
    return Region(lower[None], upper[None])


def follow(context: Context, argument: Mapping[str, Any], updates: int) -> list[Region]:
    """Regions for the map of `updates` updates."""
    arrays, pending, kept = arrays_of(context), [state_box(context, argument["radii"])], []
    for move in argument["plan"]:
        region = pending.pop()
        if move == KEEP:
            kept.append(region)
        else:
            pending += refine(arrays, region, move, updates)
    confirm(not pending, "the plan leaves a region out")
    return kept


def refine(arrays: Arrays, region: Region, move: int, updates: int) -> list[Region]:
    check_time("refining an invariant region")
    if move == CONTRACT:
        confirm(len(region.lower) == updates == 1, "the plan contracts more than one box or update")
        region = Region(*around_fixed_point(arrays, *region))
    elif move != SHRINK:
        # numpy would read True as a mask.
        confirm(type(move) is int and move >= 0 and len(region.lower) <= MAX_BOXES, "a move is unknown")
        region = _split(arrays, region, move)
    refined = []
    for part in _components(arrays, region, updates):
        for _ in range(_SHRINKINGS if len(part.lower) == 1 else 0):
            least, most = _image(arrays, part, updates)
            part = Region(np.maximum(part.lower, least), np.minimum(part.upper, most))
        if (part.lower <= part.upper).all():
            refined.append(part)
    return refined


def _split(arrays: Arrays, region: Region, neuron: int) -> Region:
    low, high = region.lower[:, neuron], region.upper[:, neuron]
    first_top = second_bottom = np.floor((low + high) / 2 * GRID) / GRID
    if arrays.two_valued[neuron]:
        first_top, second_bottom = arrays.ends[0, 1, neuron], arrays.ends[1, 0, neuron]
    lower, upper = np.tile(region.lower, (2, 1)), np.tile(region.upper, (2, 1))
    upper[: len(low), neuron] = np.minimum(high, first_top)
    lower[len(low) :, neuron] = np.maximum(low, second_bottom)
    real = lower[:, neuron] <= upper[:, neuron]
    return Region(lower[real], upper[real])


def _image(arrays: Arrays, region: Region, updates: int) -> tuple[Array, Array]:
    lower, upper = region
    for _ in range(updates):
        lower, upper = arrays.image(lower, upper)
    return lower, upper


def _components(arrays: Arrays, region: Region, updates: int) -> Iterator[Region]:
    least, most = _image(arrays, region, updates)
    meets = np.ones((len(least), len(least)), bool)  # from a row's box to a column's
    for neuron in np.flatnonzero(least.max(axis=0) > region.upper.min(axis=0)):
        meets &= least[:, None, neuron] <= region.upper[:, neuron]
    for neuron in np.flatnonzero(most.min(axis=0) < region.lower.max(axis=0)):
        meets &= most[:, None, neuron] >= region.lower[:, neuron]
    for members in _cyclic_components(meets):
        arriving = meets[np.ix_(members, members)].T
        floors, ceilings = least[members], most[members]
        yield Region(
            np.maximum(region.lower[members], [floors[sources].min(axis=0) for sources in arriving]),
            np.minimum(region.upper[members], [ceilings[sources].max(axis=0) for sources in arriving]),
        )


def _cyclic_components(edges: Any) -> Iterator[Any]:
    """A node is on a cycle with just those that it both reaches and is reached from."""
    left = np.ones(len(edges), bool)
    for node in range(len(edges)):
        if left[node]:
            ahead = _reached(edges, node, left)
            members = _reached(edges.T, node, ahead) if ahead[node] else np.zeros_like(left)
            left &= ~members
            left[node] = False
            if members.any():
                yield np.flatnonzero(members)


def _reached(edges: Any, node: int, within: Any) -> Any:
    reached = frontier = edges[node] & within
    while frontier.any():
        frontier = edges[frontier].any(axis=0) & within & ~reached
        reached = reached | frontier
    return reached


def cubes(decoder: Decoder, region: Region) -> list[Cube]:
    """The distinct readings of a region's boxes."""
    ends = np.stack(region, axis=2)[:, decoder.positions]
    # A float is at least a threshold exactly when it is at least the next float up from it.
    cuts = np.array([[_float_above(cut)] for cut in decoder.thresholds])
    return [
        decoder.always | {atom: low for atom, (low, high) in zip(decoder.atoms, sides) if low == high}
        for sides in np.unique(ends >= cuts, axis=0).tolist()
    ]


def _float_above(value: Fraction | int) -> float:
    nearest = float(max(-(1 << 1000), min(value, 1 << 1000)))
    return nearest if nearest >= value else float(np.nextafter(nearest, inf))


def is_contracting(context: Context, region: Region) -> bool:
    return contracts(arrays_of(context), *region.hull(), network_of(context.theory).steps)
