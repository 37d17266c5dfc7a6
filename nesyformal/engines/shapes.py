"""The simplifier: recognises threshold units that only count their heavy inputs, as AND and OR do."""

from bisect import bisect_left
from itertools import accumulate

from nesyformal.networks.base import FiniteDynamics
from nesyformal.networks.lowering import counts_exactly, magnitudes
from nesyformal.networks.network import Network


def propose_shapes(network: FiniteDynamics) -> str:
    """A witness for each bit, in the form that `networks.lowering` checks."""
    if not isinstance(network, Network):
        return ""
    return " ".join(
        [
            "." if plain else _shape(*magnitudes(*unit[1:])) if isinstance(unit, tuple) else "-"
            for unit, plain in zip(network.bit_definitions, network.plain_counts)
        ]
    )


def _shape(sizes: list[int], need: int) -> str:
    if need <= 0:
        return "0/0"
    sums = list(accumulate(sizes, initial=0))
    if sums[-1] < need:
        return "1/0"
    count = bisect_left(sums, need)
    # The inputs that can be left out are those that cannot lift the strongest losing set over the bound.
    heavy = bisect_left(sums, sums[count - 1] + sums[-1] - need + 1)
    splits_a_tie = heavy < len(sizes) and sizes[heavy] == sizes[heavy - 1]
    return f"{count}/{heavy}" if not splits_a_tie and counts_exactly(sizes, need, count, heavy) else "-"
