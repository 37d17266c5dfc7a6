"""What each supported ONNX operation computes, as nodes of the tensor graph."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from nesyformal.errors import InputError
from nesyformal.formats.onnx_moves import Call
from nesyformal.formats.onnx_windows import convolution, pad, pool
from nesyformal.tensor import layers
from nesyformal.tensor.builder import Builder, Tensor, Value, positions
from nesyformal.tensor.graph import UNIT, Array

_ZERO = np.array(0.0)
_UNBOUNDED = float(np.finfo(np.float32).max)


def _add(build: Builder, a: Value, b: Value, sign: int = 1) -> Tensor:
    if not isinstance(b, Tensor):
        return build.shift(build.constant(a), sign * b.astype(np.float64))
    if not isinstance(a, Tensor) and sign == 1:
        return build.shift(b, a.astype(np.float64))
    return build.combine((a, 1), (b, sign), roundings=1)


def _multiply(build: Builder, a: Value, b: Value) -> Tensor:
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return build.multiply(a, b)
    tensor, factor = (b, a) if isinstance(b, Tensor) else (build.constant(a), b)
    return build.combine((tensor, factor), roundings=1)


def _divide(call: Call) -> Tensor:
    a, b = call.inputs
    if not isinstance(b, Tensor) and not b.all():
        raise InputError("it divides by zero")
    return layers.divide(call.build, a if isinstance(b, Tensor) else call.build.constant(a), b)


def _matmul(build: Builder, a: Value, b: Value) -> Tensor:
    if len(b.shape) == 1:
        return _matmul(build, a, b[:, None])[..., 0]
    if len(a.shape) == 1:
        return _matmul(build, a[None], b)[..., 0, :]
    if not isinstance(b, Tensor):
        return build.matmul(build.constant(a), b)
    columns = b.moved(_swapped)
    if not isinstance(a, Tensor):
        return build.matmul(columns, _swapped(a)).moved(_swapped)
    return build.total(build.multiply(a[..., None, :], columns[..., None, :, :]))


def _swapped(x: Array) -> Array:
    return np.swapaxes(x, -1, -2)


def _gemm(call: Call) -> Tensor:
    a, b = (
        (x.moved(_swapped) if isinstance(x, Tensor) else x.T) if call.setting(flag) else x
        for x, flag in zip(call.inputs, ("transA", "transB"))
    )
    result = _matmul(call.build, a, b)
    if (alpha := call.setting("alpha", default=1.0)) != 1:
        result = _multiply(call.build, result, np.array(alpha))
    if len(call.inputs) < 3 or (offset := call.inputs[2]) is None:
        return result
    if (beta := call.setting("beta", default=1.0)) != 1:
        offset = _multiply(call.build, offset, np.array(beta))
    return _add(call.build, result, offset)


def _batch_norm(call: Call) -> Tensor:
    if call.setting("training_mode"):
        raise InputError("it is in training mode", "call model.eval() before exporting")
    x = call.inputs[0]
    shape = (-1, *[1] * (len(x.shape) - 2))
    scale, offset, mean, variance = (call.constant(k).astype(np.float64).reshape(shape) for k in range(1, 5))
    factor = scale / np.sqrt(variance + call.setting("epsilon", default=float(np.float32(1e-5))))
    centred = call.build.combine((x, 1), (mean, -1), roundings=1)
    return call.build.combine((centred, factor), (offset, 1), roundings=8, approximate=True)


def _leaky(call: Call, leak: Array) -> Tensor:
    build, x = call.build, call.build.constant(call.inputs[0])
    if (leak > 1).any():  # the relu node must be convex
        above, below = build.unary("relu", x), build.unary("relu", build.combine((x, -1)))
        return build.combine((above, 1), (below, -leak), roundings=1)
    slopes = np.broadcast_to(leak, x.shape).astype(np.float64).ravel()
    return build.unary("relu", x, leak=slopes, relative=UNIT)


def _clip(build: Builder, x: Value, least: Any, most: Any) -> Tensor:
    result = build.constant(x)
    if least is not None and np.max(least) > -_UNBOUNDED:
        result = layers.maximum(build, result, np.asarray(least))
    if most is not None and np.min(most) < _UNBOUNDED:
        result = layers.maximum(build, result, np.asarray(most), -1)
    return result


def _hard_sigmoid(call: Call) -> Tensor:
    alpha, beta = call.setting("alpha", default=float(np.float32(0.2))), call.setting("beta", default=0.5)
    return _clip(
        call.build, call.build.combine((call.inputs[0], alpha), (layers.ONE, beta), roundings=4), 0, 1
    )


def _power(call: Call) -> Tensor:
    exponent = set(call.constant(1).ravel().tolist())
    if exponent not in ({2}, {0.5}):
        raise InputError("only the exponents 2 and 0.5 are supported")
    base = call.build.constant(call.inputs[0]).moved(lambda x: np.broadcast_arrays(x, call.constant(1))[0])
    return call.build.unary("square" if exponent == {2} else "sqrt", base)


def _compare(call: Call) -> Tensor:
    build, a, b = call.build, call.build.constant(call.inputs[0]), call.inputs[1]
    if call.op == "Equal":
        return build.combine(
            (layers.at_least(build, a, b), 1), (layers.at_least(build, b, a), 1), (layers.ONE, -1)
        )
    truth = (
        layers.at_least(build, a, b)
        if call.op in ("GreaterOrEqual", "Less")
        else layers.at_least(build, b, a)
    )
    return truth if call.op.endswith("OrEqual") else layers.negation(build, truth)


def _sign(build: Builder, x: Tensor) -> Tensor:
    return build.combine((layers.at_least(build, x, _ZERO), 1), (layers.at_least(build, _ZERO, x), -1))


def _exclusive(call: Call) -> Tensor:
    difference = call.build.combine((call.inputs[0], 1), (call.inputs[1], -1))
    return call.build.unary("relu", difference, leak=-1.0)


def _where(call: Call) -> Tensor:
    build, (condition, a, b) = call.build, call.inputs
    truth = build.constant(condition)
    return build.combine(
        *(
            (build.multiply(when, value, 0.0), 1) if isinstance(value, Tensor) else (when, value)
            for when, value in ((truth, a), (layers.negation(build, truth), b))
        )
    )


def _last_axis(call: Call, layer: Callable[[Builder, Tensor], Tensor]) -> Tensor:
    x = call.build.constant(call.inputs[0])
    if call.opset < 13 and call.op != "LpNormalization":  # these see the input as a matrix
        rows = prod(x.shape[: call.setting("axis", default=1)])
        result = layer(call.build, x.moved(lambda index: index.reshape(rows, -1)))
        return result.moved(lambda index: index.reshape(x.shape))
    if call.setting("p", default=2) != 2:
        raise InputError("only p = 2 is supported")
    axis = call.setting("axis", default=-1)
    result = layer(call.build, x.moved(lambda index: np.moveaxis(index, axis, -1)))
    return result.moved(lambda index: np.moveaxis(index, -1, axis))


def _reduce(call: Call) -> Tensor:
    build, x = call.build, call.build.constant(call.inputs[0])
    op, rank = call.op, len(x.shape)
    if op.startswith("Global"):
        op, axes = "ReduceMean" if "Average" in op else "ReduceMax", list(range(2, rank))
    elif op.startswith("Arg"):
        axes = [call.setting("axis", default=0)]
    else:
        axes = call.setting("axes", 1) or ([] if call.setting("noop_with_empty_axes") else list(range(rank)))
    axes = sorted(axis % rank for axis in axes)
    kept = [axis for axis in range(rank) if axis not in axes]
    x = x.moved(lambda index: index.transpose(kept + axes).reshape(*(index.shape[axis] for axis in kept), -1))
    if op.startswith("Arg"):
        if op == "ArgMin":
            x = build.combine((x, -1))
        elif x.index.size == x.shape[-1] and layers.is_softmax(
            build.nodes, [(x.node, k) for k in x.index.flat]
        ):
            x = layers.ranking(build, x.node).moved(lambda index: index.ravel()[x.index])
        result = layers.argmax(build, x, bool(call.setting("select_last_index")))
    elif op in ("ReduceMax", "ReduceMin"):
        result = layers.reduce(build, x, lambda a, b: layers.maximum(build, a, b, 1 if "Max" in op else -1))
    elif op == "ReduceMean":
        result = layers.average(build, x, positions(x), np.array(x.shape[-1]))
    else:
        result = build.total(x if op == "ReduceSum" else build.unary("square", x))
        result = build.unary("sqrt", result) if op == "ReduceL2" else result
    keep = call.setting("keepdims", default=1)
    return result.moved(lambda index: np.expand_dims(index, tuple(axes))) if keep else result


def _extreme(sign: int) -> Callable[[Call], Tensor]:
    return lambda call: reduce(
        lambda a, b: layers.maximum(call.build, a, b, sign),
        call.inputs[1:],
        call.build.constant(call.inputs[0]),
    )


def _unary(function: str, **details: Any) -> Callable[[Call], Tensor]:
    return lambda call: call.build.unary(function, call.build.constant(call.inputs[0]), **details)


def _sum(call: Call) -> Tensor:
    return reduce(lambda a, b: _add(call.build, a, b), call.inputs[1:], call.build.constant(call.inputs[0]))


def nonzero(build: Builder, x: Tensor) -> Tensor:
    return build.unary("relu", _sign(build, x), leak=-1.0)


_SMOOTH = ["Sigmoid", "Tanh", "Softplus", "Exp", "Log", "Sqrt", "Reciprocal"]
COMPARISONS = ["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"]
_REDUCTIONS = ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2", "ReduceSumSquare"]

OPS: dict[str, Callable[[Call], Tensor]] = {
    "Gemm": _gemm,
    "MatMul": lambda call: _matmul(call.build, *call.inputs),
    "Conv": convolution,
    "ConvTranspose": convolution,
    "AveragePool": pool,
    "MaxPool": pool,
    "Pad": pad,
    "BatchNormalization": _batch_norm,
    "Add": lambda call: _add(call.build, *call.inputs),
    "Sum": _sum,
    "Sub": lambda call: _add(call.build, call.inputs[0], call.inputs[1], -1),
    "Mul": lambda call: _multiply(call.build, *call.inputs),
    "Div": _divide,
    "Neg": lambda call: call.build.combine((call.inputs[0], -1)),
    "Pow": _power,
    "Concat": lambda call: call.build.concat(call.inputs, call.setting("axis")),
    "Relu": _unary("relu"),
    "Abs": _unary("relu", leak=-1.0),
    "LeakyRelu": lambda call: _leaky(call, np.array(call.setting("alpha", default=0.01), np.float32)),
    "PRelu": lambda call: _leaky(call, call.constant(1)),
    "Clip": lambda call: _clip(call.build, call.inputs[0], call.setting("min", 1), call.setting("max", 2)),
    "HardSigmoid": _hard_sigmoid,
    "Sign": lambda call: _sign(call.build, call.inputs[0]),
    "Max": _extreme(1),
    "Or": _extreme(1),
    "Min": _extreme(-1),
    "And": _extreme(-1),
    "Xor": _exclusive,
    "Not": lambda call: layers.negation(call.build, call.inputs[0]),
    "Where": _where,
    "Softmax": lambda call: _last_axis(call, layers.softmax),
    "LogSoftmax": lambda call: _last_axis(call, layers.log_softmax),
    "LpNormalization": lambda call: _last_axis(call, layers.normalise),
    **{op: _unary(op.lower()) for op in _SMOOTH},
    **dict.fromkeys(COMPARISONS, _compare),
    **dict.fromkeys([*_REDUCTIONS, "GlobalAveragePool", "GlobalMaxPool", "ArgMax", "ArgMin"], _reduce),
}
