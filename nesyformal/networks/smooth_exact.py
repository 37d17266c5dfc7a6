"""Rigorous evaluation of real neurons: intervals with whole-number ends on a fine grid, rounded outwards.

`Decimal.exp` and `Decimal.ln` are correctly rounded, so nothing here rests on the platform's libm.
"""

from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, lcm

from nesyformal.clock import check_time
from nesyformal.exact import Number, exact
from nesyformal.networks.base import Value
from nesyformal.networks.smooth import SQUASHING, SmoothNetwork

Box = list[tuple[int, int]]  # for each neuron, its least and greatest value in steps of the grid

_DECIMALS = Context(prec=50)
_ERROR = 10**40  # one part in this covers the three roundings, at 50 digits, of a value below 10^5
_SATURATED = 100  # σ(−100) is below one part in _ERROR
_MAX_GRID_BITS = 512


def sigmoid_bounds(numerator: int, denominator: int) -> tuple[int, int]:
    """σ(numerator / denominator) lies between these, in units of 1 / _ERROR."""
    half = _ERROR // 2
    if numerator <= 0:
        low, high = sigmoid_bounds(-numerator, denominator) if numerator else (half, half)
        return _ERROR - high, _ERROR - low
    if numerator >= _SATURATED * denominator:
        return _ERROR - 1, _ERROR
    top, bottom = _DECIMALS.exp(_DECIMALS.divide(-numerator, denominator)).as_integer_ratio()
    value = _ERROR * bottom // (top + bottom)
    return max(value - 1, half), min(value + 2, _ERROR)


def log_above(value: Value) -> Fraction:
    """A number just above ln(value), for a value of at least 1."""
    logarithm: Decimal = _DECIMALS.ln(_DECIMALS.divide(value.numerator, value.denominator))
    return Fraction(ceil(Fraction(logarithm) * _ERROR) + 1, _ERROR)


def input_needed(activation: str, band: Value) -> Fraction:
    """Just above the least z with tanh(z), or σ(z), at least `band`. By symmetry, −z is as false."""
    low, high = SQUASHING[activation]
    return log_above(Fraction(band - low) / (high - band)) / (high - low)


class Enclosures:
    """The grid holds the network's own numbers, so step, linear and relu units usually lose nothing."""

    def __init__(self, network: SmoothNetwork):
        self.network = network
        numbers = {end for ends in set(network.ranges) for end in ends if type(end) is not float}
        denominators = {number.denominator for number in (*numbers, network.band or 1)}
        linear = zip(network.units, network.activations)
        self.grid = lcm(10**30, *denominators)
        for scale in sorted({unit.scale for unit, kind in linear if unit and kind in ("linear", "relu")}):
            if scale.bit_length() + self.grid.bit_length() < _MAX_GRID_BITS:
                self.grid = lcm(self.grid, scale)
        self.cost = sum(len(unit.sources) + 20 for unit in network.units if unit) + 1
        self._squashed = lru_cache(maxsize=2**16)(self._squash)

    def enclosing(self, low: Value, high: Value) -> tuple[int, int]:
        return floor(low * self.grid), ceil(high * self.grid)

    def point(self, state: Sequence[Number]) -> Box:
        ends = {value: self.enclosing(exact(value), exact(value)) for value in set(state)}
        return [ends[value] for value, _ in zip(state, self.network.names, strict=True)]

    def run(self, box: Box, updates: int) -> Box:
        for _ in range(updates):
            box = self.update(box)
        return box

    def update(self, box: Box) -> Box:
        """Holds the successor of every point of `box`."""
        check_time("running the real-valued network")
        network, grid, following = self.network, self.grid, []
        for unit, activation, values, own in zip(network.units, network.activations, network.ranges, box):
            if unit is None:
                following.append(own)
                continue
            low = high = unit.bias * grid
            for source, weight in zip(unit.sources, unit.weights):
                least, most = box[source]
                low += weight * (least if weight > 0 else most)
                high += weight * (most if weight > 0 else least)
            if activation == "step":
                following.append(self.enclosing(values[low >= 0], values[high >= 0]))
            elif activation in SQUASHING:
                squashed = self._squashed
                following.append(
                    (squashed(activation, low, unit.scale)[0], squashed(activation, high, unit.scale)[1])
                )
            else:
                low, high = low // unit.scale, -(-high // unit.scale)
                following.append((max(low, 0), max(high, 0)) if activation == "relu" else (low, high))
        return following

    def _squash(self, activation: str, total: int, scale: int) -> tuple[int, int]:
        """tanh(z) = 2σ(2z) − 1."""
        bottom, top = SQUASHING[activation]
        slope, span, grid = self.network.slope, top - bottom, self.grid
        low, high = sigmoid_bounds(span * slope.numerator * total, slope.denominator * scale * grid)
        return bottom * grid + span * low * grid // _ERROR, bottom * grid - (-span * high * grid // _ERROR)

    def named(self, box: Box) -> dict[str, float]:
        """The middle of a box, for showing. Past 2^53 floats are whole too, and may overflow."""
        twice, large = 2 * self.grid, self.grid << 54
        return {
            name: (low + high) // twice
            if (low == high and low % self.grid == 0) or abs(low + high) > large
            else (low + high) / twice
            for name, (low, high) in zip(self.network.names, box)
        }


def is_inside(inner: Box, outer: Box) -> bool:
    return all(a <= low and high <= b for (low, high), (a, b) in zip(inner, outer, strict=True))


def are_apart(first: Box, second: Box) -> bool:
    return any(high < a or b < low for (low, high), (a, b) in zip(first, second))
