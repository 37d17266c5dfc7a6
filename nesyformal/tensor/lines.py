"""Two lines that enclose an elementwise function over the range of its argument.

Slopes may be chosen freely, even badly: the offsets are then computed for the slopes as they stand, and
widened by the rounding of this computation, of the back-substitution, and of a float32 run.
"""

from typing import NamedTuple

import numpy as np

from nesyformal.tensor.functions import SMOOTH, Smooth
from nesyformal.tensor.graph import Array, Unary
from nesyformal.tensor.intervals import Range, size_of, unary_error
from nesyformal.tensor.rounding import Rounding

# A relu's lower line is the identity when its range leans this much to the positive side. It is not 1, so
# that the last bit of a symmetric range, which differs between machines, does not decide.
_LEAN = 1.0001


class Lines(NamedTuple):
    """low_slope·x + low_offset ≤ f(x) ≤ high_slope·x + high_offset."""

    low_slope: Array
    low_offset: Array
    high_slope: Array
    high_offset: Array

    def apart(self, argument: Range) -> Array:
        """The distance between the lines, in the middle of the range."""
        middle = (argument[0] + argument[1]) / 2
        return np.asarray((self.high_slope - self.low_slope) * middle + self.high_offset - self.low_offset)


def enclose(rounding: Rounding, node: Unary, argument: Range, value: Range) -> Lines:
    relative, absolute = unary_error(rounding, node)
    if node.function == "relu":
        lines = _relu(node, *argument)
    elif node.function == "step":
        lines = _step(argument, value, rounding.grains[node.sources[0]])
    else:
        lines = _smooth(SMOOTH[node.function], *argument)
    if node.function == "relu":
        error = size_of(argument) * (2 * relative * np.maximum(1, np.abs(node.leak))) + absolute
    else:
        steepest = np.maximum(np.abs(lines.low_slope), np.abs(lines.high_slope))
        largest = size_of(value) if node.function == "step" else _largest(node, argument)
        error = relative * largest + 2 * rounding.slack * (steepest * size_of(argument) + largest) + absolute
    return Lines(lines.low_slope, lines.low_offset - error, lines.high_slope, lines.high_offset + error)


def with_low_slope(node: Unary, lines: Lines, share: Array) -> Lines:
    """Under a relu, any line through the origin whose slope is between the leak and 1 is valid."""
    slope = np.minimum(node.leak + share * (1 - np.asarray(node.leak)), 1)
    return lines._replace(low_slope=np.where(share >= 0, slope, lines.low_slope))


def _relu(node: Unary, lower: Array, upper: Array) -> Lines:
    leak = node.leak
    above, below = np.maximum(upper, 0), np.minimum(lower, 0)
    share = above / np.maximum(above - below, 1e-300)
    high_slope = leak + share * (1 - leak)
    high_offset = np.maximum((leak - high_slope) * below, (1 - high_slope) * above)
    low_slope = leak + (above > -_LEAN * below) * (1 - np.asarray(leak))
    return Lines(low_slope, np.zeros_like(lower), high_slope, high_offset)


def _step(argument: Range, value: Range, grain: Array | None) -> Lines:
    lower, upper = argument
    gap = 0.0 if grain is None else grain  # an argument below zero is at most −gap
    undecided = (value[0] < value[1]) & (lower < 0) & (upper + gap > 0)
    rising = undecided & (upper + gap > -_LEAN * lower)
    low_slope = np.where(rising, 1 / (upper + gap), 0)
    high_slope = np.where(undecided & ~rising, -1 / lower, 0)
    return Lines(low_slope, value[0] + low_slope * gap, high_slope, value[1])


def _smooth(function: Smooth, lower: Array, upper: Array) -> Lines:
    """For each side, the better at the midpoint of the chord's slope and the midpoint's own."""
    middle = (lower + upper) / 2
    chord = (function.value(upper) - function.value(lower)) / (upper - lower)
    choices = []
    for slope in (chord, function.slope(middle)):
        slope = np.where(np.isfinite(slope), slope, 0)
        inner = [np.fmin(np.fmax(point, lower), upper) for point in function.where_slope(slope)]
        offsets = np.stack([function.value(x) - slope * x for x in (lower, upper, *inner)])
        choices.append(Lines(slope, offsets.min(axis=0), slope, offsets.max(axis=0)))
    first, second = choices
    lead = (second.low_slope - first.low_slope) * middle
    margin = (first.high_offset - first.low_offset) * (_LEAN - 1)
    low = lead + second.low_offset - first.low_offset > margin
    high = lead + second.high_offset - first.high_offset < -margin
    return Lines(*(np.where(pick, b, a) for pick, a, b in zip((low, low, high, high), first, second)))


def _largest(node: Unary, argument: Range) -> Array:
    """Every smooth function here is largest in size at an end of the range."""
    value = SMOOTH[node.function].value
    return np.maximum(np.abs(value(argument[0])), np.abs(value(argument[1])))
