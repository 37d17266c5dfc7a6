"""ONNX convolution, pooling and padding: where each window lies."""

from math import prod

import numpy as np

from nesyformal.errors import InputError
from nesyformal.formats.onnx_moves import Call
from nesyformal.tensor import layers
from nesyformal.tensor.builder import Tensor, check_size, positions
from nesyformal.tensor.graph import Array


def _layout(call: Call, kernel: list[int]) -> tuple[Array, Array]:
    """The windows over the input, and over the input with its padding."""
    sizes = np.array(call.inputs[0].shape[2:])
    rank = len(sizes)
    strides = np.array(call.setting("strides", default=[1] * rank))
    dilations = np.array(call.setting("dilations", default=[1] * rank))
    before, after = np.array(call.setting("pads", default=[0] * 2 * rank)).reshape(2, rank)
    span = (np.array(kernel) - 1) * dilations + 1
    automatic = call.setting("auto_pad", default="NOTSET")
    transposed = call.op == "ConvTranspose"
    if transposed:
        full = (sizes - 1) * strides + span + call.setting("output_padding", default=0)
        shape = call.setting("output_shape", default=sizes * strides if "SAME" in automatic else None)
        padding = None if shape is None else np.maximum(full - shape[-rank:], 0)
    else:
        padding = (
            np.maximum((-(-sizes // strides) - 1) * strides + span - sizes, 0)
            if "SAME" in automatic
            else None
        )
    if padding is not None:
        before = padding // 2 if automatic == "SAME_UPPER" else padding - padding // 2
        after = padding - before
    if transposed:
        results = full - before - after
    elif call.setting("ceil_mode"):
        results = -(-(sizes + before + after - span) // strides) + 1
        results -= (results - 1) * strides >= sizes + before  # no window starts in the padding
    else:
        results = (sizes + before + after - span) // strides + 1
    shared = results.tolist(), kernel, strides.tolist(), dilations.tolist()
    return (
        layers.windows(sizes.tolist(), *shared, before.tolist(), transposed),
        layers.windows((sizes + before + after).tolist(), *shared, [0] * rank),
    )


def convolution(call: Call) -> Tensor:
    kernels, groups = call.constant(1), call.setting("group", default=1)
    taps = kernels.shape[2:]
    if call.op == "ConvTranspose":  # stored as (channels, results in a group, *taps)
        kernels = kernels.reshape(groups, -1, *kernels.shape[1:]).swapaxes(1, 2)
        kernels = kernels.reshape(-1, *kernels.shape[2:])
    window, _ = _layout(call, list(taps))
    result = layers.convolve(call.build, call.build.constant(call.inputs[0]), kernels, window, groups)
    if len(call.inputs) < 3 or call.inputs[2] is None:
        return result
    return call.build.shift(result, call.constant(2).reshape(-1, *[1] * len(taps)))


def pool(call: Call) -> Tensor:
    build, x = call.build, call.build.constant(call.inputs[0])
    window, padded = _layout(call, call.setting("kernel_shape"))
    taken = layers.per_channel(x, window)
    if (window.max(axis=-1) < 0).any():
        raise InputError("a window that lies wholly in the padding is not supported")
    if call.op == "AveragePool":
        counted = padded if call.setting("count_include_pad") else window
        return layers.average(build, x, taken, (counted >= 0).sum(axis=-1))
    taken = np.where(taken >= 0, taken, taken.max(axis=-1, keepdims=True))  # repeats leave a maximum alone
    return layers.reduce(
        build, x.moved(lambda index: index.ravel()[taken]), lambda a, b: layers.maximum(build, a, b)
    )


def pad(call: Call) -> Tensor:
    x = call.build.constant(call.inputs[0])
    amounts = np.zeros((len(x.shape), 2), dtype=int)
    amounts[call.setting("axes", 3, slice(None))] = np.array(call.setting("pads", 1)).reshape(2, -1).T
    x = x[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in amounts.tolist())]
    amounts = np.maximum(amounts, 0)  # negative amounts have just cropped it
    check_size(prod((amounts.sum(axis=1) + x.shape).tolist()))
    if (mode := call.setting("mode", default="constant")) != "constant":
        return x.moved(lambda index: np.pad(index, amounts, mode))
    filling = np.array(call.setting("value", 2, 0.0), dtype=np.float64).reshape(1)
    both = call.build.concat([x.moved(np.ravel), filling], 0)
    return both[np.pad(positions(x), amounts, constant_values=-1)]
