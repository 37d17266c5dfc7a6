"""Layers that are not one node, written with the four kinds of node.

Selections and comparisons are exact in a float32 run, so their nodes carry no rounding.
"""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from nesyformal.tensor.builder import MAX_WEIGHTS, Builder, Tensor, Value, check_size, positions
from nesyformal.tensor.graph import ALLOWANCE, UNIT, Array, Linear, Node, Unary, entries

ONE = np.array(1.0)
_FEW_CLASSES = 32


def maximum(build: Builder, a: Value, b: Value, sign: int = 1) -> Tensor:
    """max(a, b) as b + relu(a − b); the minimum when `sign` is −1."""
    if not isinstance(a, Tensor):
        a, b = b, a
    excess = build.unary("relu", build.combine((a, sign), (b, -sign)))
    return build.combine((excess, sign), (b, 1))


def reduce(build: Builder, tensor: Tensor, pair: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Fold the last axis as a tournament."""
    while (count := tensor.shape[-1]) > 1:
        half = count // 2
        winners = pair(tensor[..., :half], tensor[..., half : 2 * half])
        tensor = build.concat([winners, tensor[..., -1:]], -1) if count % 2 else winners
    return tensor[..., 0]


def at_least(build: Builder, a: Value, b: Value) -> Tensor:
    return build.unary("step", build.combine((a, 1), (b, -1)))


def negation(build: Builder, truth: Tensor) -> Tensor:
    return build.combine((truth, -1), (ONE, 1))


def argmax(build: Builder, tensor: Tensor, last: bool = False) -> Tensor:
    """The position of the first (or last) greatest element along the last axis."""
    count = tensor.shape[-1]
    check_size(count * count)
    if count == 1:
        return build.constant(np.zeros(tensor.shape[:-1]))
    early, late = np.triu_indices(count, 1)
    favoured, other = (late, early) if last else (early, late)
    wins = at_least(build, tensor[..., favoured], tensor[..., other])
    score = np.zeros((len(early), count))
    score[np.arange(len(early)), favoured] = 1
    score[np.arange(len(early)), other] = -1
    # An element beats all others when it wins every pair where ties favour it, and loses none of the rest.
    best = at_least(build, build.matmul(wins, score, rounded=False), (score > 0).sum(axis=0))
    return build.weigh(best, positions(best), np.arange(count), rounded=False)


def log_sum_exp(build: Builder, tensor: Tensor) -> Tensor:
    def pair(a: Tensor, b: Tensor) -> Tensor:
        excess = build.unary("softplus", build.combine((a, 1), (b, -1)), rounded=False)
        return build.combine((excess, 1), (b, 1))

    return reduce(build, tensor, pair)


def softmax(build: Builder, tensor: Tensor) -> Tensor:
    """Along the last axis. As a sigmoid of each element's lead over the rest, it cannot overflow."""
    count = tensor.shape[-1]
    allowance = ALLOWANCE + 2 * count * UNIT
    single = tensor.index.size == count
    if count == 1:
        return build.constant(np.ones(tensor.shape))
    if count > _FEW_CLASSES:
        shifted = build.combine((tensor, 1), (log_sum_exp(build, tensor)[..., None], -1))
        return build.unary("exp", shifted, relative=0.0, absolute=allowance, softmax=single)
    others = np.array([[j for j in range(count) if j != i] for i in range(count)])
    lead = build.combine((tensor, 1), (log_sum_exp(build, tensor[..., others]), -1))
    return build.unary("sigmoid", lead, absolute=ALLOWANCE if count == 2 else allowance, softmax=single)


def is_softmax(nodes: Sequence[Node], places: Sequence[tuple[int, int]]) -> bool:
    """Whether these (node, element) places are all of one softmax, of a size that `ranking` can take."""
    index = places[0][0]
    node = nodes[index]
    whole = sorted(places) == [(index, element) for element in range(node.size)]
    return whole and isinstance(node, Unary) and node.softmax and node.absolute * node.size <= 0.25


def ranking(build: Builder, index: int) -> Tensor:
    """Values with the same argmax as a softmax node, which spare relaxing it: its logits, a little blurred.

    The greatest of n probabilities is at least 1/n. So if each errs by at most e, the logit of the one that
    comes out greatest is within −log(1 − 2ne) < 4ne of the greatest logit.
    """
    node = build.nodes[index]
    shifted = build.nodes[node.sources[0]]
    assert isinstance(node, Unary) and isinstance(shifted, Linear)
    logits = Tensor(shifted.sources[0], entries(shifted.matrices[0])[1])
    return build.unary("relu", logits, leak=1.0, absolute=2 * node.size * node.absolute)


def log_softmax(build: Builder, tensor: Tensor) -> Tensor:
    allowance = ALLOWANCE + 2 * tensor.shape[-1] * UNIT
    value = build.combine((tensor, 1), (log_sum_exp(build, tensor)[..., None], -1))
    # A relu with leak 1 is the identity; here it carries the allowance.
    return build.unary("relu", value, leak=1.0, relative=ALLOWANCE, absolute=4 * allowance)


def divide(build: Builder, numerator: Value, denominator: Value) -> Tensor:
    if not isinstance(denominator, Tensor):
        divisor = np.broadcast_to(denominator, np.broadcast_shapes(numerator.shape, denominator.shape))
        divisor = divisor.astype(np.float64)
        return build.combine((numerator, 1 / divisor), roundings=2, divisor=_unless_exact(divisor))
    inverse = build.unary("reciprocal", denominator)
    if isinstance(numerator, Tensor):
        return build.multiply(numerator, inverse)
    return build.combine((inverse, numerator), roundings=1)


def average(build: Builder, tensor: Tensor, taken: Array, count: Array) -> Tensor:
    """The sum of `taken` (as in `Builder.weigh`), divided by `count`."""
    divisor = np.broadcast_to(count, taken.shape[:-1]).astype(np.float64)
    return build.weigh(tensor, taken, 1 / divisor[..., None], divisor=_unless_exact(divisor))


def normalise(build: Builder, tensor: Tensor) -> Tensor:
    """Scale the last axis to unit length."""
    length = build.unary("sqrt", build.total(build.unary("square", tensor)))
    return divide(build, tensor, length[..., None])


def windows(
    sizes: Sequence[int],
    results: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    before: Sequence[int],
    transposed: bool = False,
) -> Array:
    """(*results, taps): the flat spatial position under each tap of each window, or -1 in the padding."""
    check_size(prod(results) * prod(kernel), MAX_WEIGHTS)
    grid = np.indices((*results, *kernel), sparse=True)
    flat, inside = np.zeros((), dtype=int), np.ones((), dtype=bool)
    for axis, size in enumerate(sizes):
        result, tap = grid[axis], grid[len(sizes) + axis] * dilations[axis]
        if transposed:
            place, remainder = np.divmod(result + before[axis] - tap, strides[axis])
            inside = inside & (remainder == 0)
        else:
            place = result * strides[axis] - before[axis] + tap
        inside = inside & (place >= 0) & (place < size)
        flat = flat * size + place
    return np.where(inside, flat, -1).reshape(*results, -1)


def per_channel(tensor: Tensor, window: Array) -> Array:
    """(batch, channel, *results, taps): `window` placed in every channel."""
    start = np.arange(prod(tensor.shape[:2])).reshape(*tensor.shape[:2], *[1] * window.ndim)
    check_size(start.size * window.size, MAX_WEIGHTS)
    return np.where(window >= 0, start * prod(tensor.shape[2:]) + window, -1)


def convolve(build: Builder, tensor: Tensor, kernels: Array, window: Array, groups: int) -> Tensor:
    """`kernels` is (results, channels in a group, *taps)."""
    batch, results = tensor.shape[0], window.shape[:-1]
    taken = per_channel(tensor, window).reshape(batch, groups, kernels.shape[1], prod(results), -1)
    taken = np.moveaxis(taken, 2, 3).reshape(batch, groups, 1, prod(results), -1)
    weights = kernels.reshape(groups, len(kernels) // groups, 1, -1)
    return build.weigh(tensor, taken, weights).moved(lambda index: index.reshape(batch, -1, *results))


def _unless_exact(divisor: Array) -> Array | None:
    """The reciprocal of a power of two is a float, so it needs no record."""
    return None if (np.abs(np.frexp(divisor)[0]) == 0.5).all() else divisor.ravel()
