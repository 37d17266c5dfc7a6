"""ONNX operations that rearrange elements or work on constants, as numpy functions.

A move is applied to a constant's values, or to the positions that a tensor holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from nesyformal.errors import InputError
from nesyformal.formats.onnx_file import numpy_type
from nesyformal.tensor.builder import Builder, Tensor, check_size
from nesyformal.tensor.graph import Array


@dataclass(frozen=True)
class Call:
    """One ONNX node, with its inputs (None where left out) and attributes."""

    build: Builder
    op: str
    inputs: list[Any]
    attributes: dict[str, Any]
    opset: int
    result_count: int

    def setting(self, name: str, position: int = -1, default: Any = None) -> Any:
        """A value that older opsets give as an attribute, and newer ones as a constant input."""
        if 0 <= position < len(self.inputs) and self.inputs[position] is not None:
            return self.constant(position).tolist()
        return self.attributes.get(name, default)

    def constant(self, position: int) -> Array:
        value = self.inputs[position]
        if isinstance(value, Tensor):
            raise InputError(
                f"its input {position + 1} depends on the data, and only a constant is supported"
            )
        return np.asarray(value)


def _reshape(call: Call, x: Array) -> Array:
    keep = not call.setting("allowzero")
    return x.reshape([x.shape[i] if n == 0 and keep else n for i, n in enumerate(call.setting("shape", 1))])


def _slice(call: Call, x: Array) -> Array:
    starts, ends = call.setting("starts", 1), call.setting("ends", 2)
    key = [slice(None)] * x.ndim
    axes, steps = call.setting("axes", 3, range(len(starts))), call.setting("steps", 4, [1] * len(starts))
    for axis, start, end, step in zip(axes, starts, ends, steps):
        key[axis] = slice(start, end, step)
    return x[tuple(key)]


def _gather_elements(call: Call, x: Array) -> Array:
    taken = call.constant(1)
    key = list(np.indices(taken.shape))
    key[call.setting("axis", default=0)] = taken
    return np.asarray(x[tuple(key)])


def _gather_points(call: Call, x: Array) -> Array:
    if call.setting("batch_dims"):
        raise InputError("batch_dims is not supported")
    return np.asarray(x[tuple(np.moveaxis(call.constant(1), -1, 0))])


def _squeeze(call: Call, x: Array) -> Array:
    axes = call.setting("axes", 1)
    return np.squeeze(x, None if axes is None else tuple(axes))


def _expand(call: Call, x: Array) -> Array:
    shape = np.broadcast_shapes(x.shape, tuple(call.setting("shape", 1)))
    check_size(prod(shape))
    return np.broadcast_to(x, shape)


def _tile(call: Call, x: Array) -> Array:
    check_size(x.size * prod(repeats := call.setting("repeats", 1)))
    return np.tile(x, repeats)


def _dropout(call: Call, x: Array) -> Array:
    if call.setting("training_mode", 2):
        raise InputError("it is in training mode", "call model.eval() before exporting")
    return x


def split(call: Call, x: Array) -> list[Array]:
    axis = call.setting("axis", default=0)
    sizes = call.setting("split", 1) or [-(-x.shape[axis] // call.result_count)] * call.result_count
    return np.split(x, np.cumsum(sizes)[:-1], axis)


MOVES: dict[str, Callable[[Call, Array], Array]] = {
    "Dropout": _dropout,
    "Expand": _expand,
    "Flatten": lambda call, x: x.reshape(prod(x.shape[: call.setting("axis", default=1)]), -1),
    "Gather": lambda call, x: np.take(x, call.constant(1), call.setting("axis", default=0)),
    "GatherElements": _gather_elements,
    "GatherND": _gather_points,
    "Identity": lambda call, x: x,
    "Reshape": _reshape,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": lambda call, x: x.transpose(call.setting("perm")),
    "Unsqueeze": lambda call, x: np.expand_dims(x, tuple(call.setting("axes", 1))),
}


def _constant(call: Call) -> Array:
    ((name, value),) = call.attributes.items()
    return np.asarray(value, np.float32 if "float" in name else None)


def _filled(call: Call) -> Array:
    check_size(prod(shape := call.setting("shape", 0)))
    return np.full(shape, call.setting("value", default=np.zeros(1, np.float32)).ravel()[0])


def _quotient(a: Array, b: Array) -> Array:
    return a / b if a.dtype.kind == "f" else np.sign(a) * np.sign(b) * (abs(a) // abs(b))


# Exporters compute shapes inside the graph. With constant integer inputs these are worked out at once;
# arithmetic on constant floats stays in the graph, where both its exact value and its rounding are kept.
ON_INTEGERS: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _quotient,
    "Equal": np.equal,
    "Where": np.where,
    "Not": np.logical_not,
}
ON_CONSTANTS: dict[str, Callable[[Call], Array]] = {
    "Abs": lambda call: np.abs(call.inputs[0]),
    "Cast": lambda call: call.inputs[0].astype(numpy_type(call.setting("to"))),
    "Clip": lambda call: np.clip(call.inputs[0], call.setting("min", 1), call.setting("max", 2)),
    "Concat": lambda call: np.concatenate(call.inputs, call.setting("axis")),
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "Mod": lambda call: (np.fmod if call.setting("fmod") else np.mod)(*call.inputs),
    "Neg": lambda call: -call.inputs[0],
    "Relu": lambda call: np.maximum(call.inputs[0], 0),
    "Sign": lambda call: np.sign(call.inputs[0]),
}
