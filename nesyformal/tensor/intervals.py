"""The range of one node, given the ranges of its sources, rounded outwards.

Each end is widened in proportion to its own size, so a bound of exactly zero stays zero. Where a value may
be undefined, its bounds are NaN.
"""

import numpy as np

from nesyformal.tensor.functions import SMOOTH, apply
from nesyformal.tensor.graph import Array, Linear, Product, Unary
from nesyformal.tensor.rounding import LARGEST, SMALLEST, Rounding

Range = tuple[Array, Array]


def size_of(bounds: Range) -> Array:
    return np.maximum(-bounds[0], bounds[1])


def linear_range(rounding: Rounding, index: int, sources: list[Range], batch: int) -> tuple[Range, Array]:
    """The range, and a bound on the error of each element that holds across the box."""
    node, layer = rounding.graph.nodes[index], rounding.layers[index]
    assert isinstance(node, Linear)
    ends = np.zeros((2 * batch, node.size))  # the lower ends, then the upper
    end_sizes = np.zeros((2 * batch, node.size))
    size = np.zeros((batch, node.size))
    for (lower, upper), positive, negative in zip(sources, layer.positive, layer.negative):
        rising, falling = np.concatenate([lower, upper]), np.concatenate([upper, lower])
        ends += rising @ positive
        ends += falling @ negative
        sizes = np.abs(rising)
        sizes += SMALLEST * np.sign(sizes)
        end_sizes += sizes @ positive
        end_sizes -= np.concatenate([sizes[batch:], sizes[:batch]]) @ negative
        largest = np.maximum(sizes[:batch], sizes[batch:])
        size += largest @ positive
        size -= largest @ negative
    fixed = np.abs(node.bias) + SMALLEST
    size += fixed
    relative: Array | float = rounding.slack
    if layer.relative:
        relative = np.where(size <= layer.exact_up_to, relative, layer.relative + relative)
    ends += node.bias
    lower, upper = ends[:batch], ends[batch:]
    if not layer.only_moves:
        # If every term is zero at one end, that end is the bias itself, since rounding is monotone.
        end_sizes += fixed * (np.sign(end_sizes) if not node.approximate else 1)
        lower -= relative * end_sizes[:batch]
        upper += relative * end_sizes[batch:]
    if size.max(initial=0) > LARGEST:
        lower[size > LARGEST] = np.nan
    return (lower, upper), relative * size


def unary_range(rounding: Rounding, node: Unary, source: Range) -> Range:
    first, last = apply(node, source[0]), apply(node, source[1])
    if node.function == "step" or is_plain_relu(node):
        return first, last
    lower, upper = np.minimum(first, last), np.maximum(first, last)
    around_zero = (source[0] <= 0) & (source[1] >= 0)
    if node.function in ("relu", "square"):
        lower = np.where(around_zero, np.minimum(lower, 0), lower)
    if node.function == "reciprocal":
        lower = np.where(around_zero, np.nan, lower)
    relative, absolute = unary_error(rounding, node)
    low, high = lower - relative * np.abs(lower) - absolute, upper + relative * np.abs(upper) + absolute
    if SMOOTH[node.function].keeps_sign if node.function in SMOOTH else not node.absolute:
        low, high = (
            np.where(lower >= 0, np.maximum(low, 0), low),
            np.where(upper <= 0, np.minimum(high, 0), high),
        )
    return low, high


def product_range(rounding: Rounding, node: Product, left: Range, right: Range) -> Range:
    corners = np.stack([a * b for a in left for b in right])
    vanishes = np.stack([(a == 0) | (b == 0) for a in left for b in right])
    error = product_error(rounding, node) * np.where(vanishes, 0, np.abs(corners) + SMALLEST)
    return (corners - error).min(axis=0), (corners + error).max(axis=0)


def is_plain_relu(node: Unary) -> bool:
    return node.function == "relu" and not np.any(node.leak)


def unary_error(rounding: Rounding, node: Unary) -> tuple[float, float]:
    """(relative, absolute)."""
    if rounding.float32:
        return rounding.slack + node.relative, SMALLEST + node.absolute
    return rounding.slack, SMALLEST


def product_error(rounding: Rounding, node: Product) -> float:
    return rounding.slack + (node.relative if rounding.float32 else 0.0)
