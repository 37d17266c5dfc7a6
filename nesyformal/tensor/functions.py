"""The smooth elementwise functions, each with what is needed to bound it by lines."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nesyformal.tensor.graph import Array, Unary


@dataclass(frozen=True)
class Smooth:
    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    where_slope: Callable[[Array], tuple[Array, ...]]  # every point with this slope; NaN for none
    keeps_sign: bool = False  # 0 gives exactly 0, and rounding never changes the sign of the result


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _both_signs(x: Array) -> tuple[Array, ...]:
    return x, -x


SMOOTH = {
    "sigmoid": Smooth(
        _sigmoid,
        lambda x: _sigmoid(x) * _sigmoid(-x),
        lambda s: _both_signs(2 * np.arccosh(0.5 / np.sqrt(s))),
    ),
    "tanh": Smooth(
        np.tanh, lambda x: np.cosh(x) ** -2.0, lambda s: _both_signs(np.arccosh(s**-0.5)), keeps_sign=True
    ),
    "softplus": Smooth(lambda x: np.logaddexp(0, x), _sigmoid, lambda s: (np.log(s / (1 - s)),)),
    "exp": Smooth(np.exp, np.exp, lambda s: (np.log(s),)),
    "log": Smooth(np.log, lambda x: 1 / x, lambda s: (1 / s,)),
    "sqrt": Smooth(np.sqrt, lambda x: 0.5 / np.sqrt(x), lambda s: (0.25 / s**2,), keeps_sign=True),
    "square": Smooth(np.square, lambda x: 2 * x, lambda s: (s / 2,), keeps_sign=True),
    "reciprocal": Smooth(lambda x: 1 / x, lambda x: -(x**-2.0), lambda s: _both_signs((-s) ** -0.5)),
}


def apply(node: Unary, x: Array) -> Array:
    if node.function == "relu":
        return np.maximum(x, node.leak * x)
    if node.function == "step":
        return np.heaviside(x, 1.0)
    return SMOOTH[node.function].value(x)
