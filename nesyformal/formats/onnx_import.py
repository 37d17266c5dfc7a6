"""ONNX models as tensor graphs, each compared with onnxruntime on sample inputs."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from nesyformal.errors import InputError, located
from nesyformal.formats.files import FilePath, read_bytes
from nesyformal.formats.onnx_file import attributes, external_path, numpy_type, parse_model, to_array
from nesyformal.formats.onnx_moves import MOVES, ON_CONSTANTS, ON_INTEGERS, Call, split
from nesyformal.formats.onnx_ops import COMPARISONS, OPS, nonzero
from nesyformal.tensor.builder import Builder, Tensor, Value
from nesyformal.tensor.enclosure import output_bounds
from nesyformal.tensor.graph import AFFINE, Array, Graph, Linear, Unary, entries

_OPSETS = range(7, 26)
_WHOLE = {*COMPARISONS, "And", "Or", "Xor", "Not", "ArgMax", "ArgMin", "Sign"}
_SUPPORTED = {*OPS, *MOVES, *ON_CONSTANTS, *ON_INTEGERS, "Split", "Shape"}
_WRAPPING = {"Add", "Sub", "Mul", "Neg", "Sum", "Pow", "MatMul", "Gemm", "ReduceSum", "ReduceSumSquare"}
_LIMITING = {"Clip", "Cast", *MOVES}  # a clip, and what may lead to its limits
_DIVERGED = "training may have diverged; train the model again"
_SAMPLES = 6


def read_onnx(path: FilePath) -> Graph:
    with located(os.fspath(path)):
        model = parse_model(
            read_bytes(path), lambda location: read_bytes(external_path(Path(path), location))
        )
        return checked(translate(model), Runtime(model))


def translate(model: Any) -> Graph:
    """Inputs, and likewise outputs, are flattened and joined in their order. A symbolic batch size is 1."""
    opset = next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), 0)
    if opset not in _OPSETS:
        raise InputError(
            f"opset {opset} is not supported", f"export with one from {_OPSETS[0]} to {_OPSETS[-1]}"
        )
    for node in model.graph.node:
        if node.op_type not in _SUPPORTED or node.domain not in ("", "ai.onnx"):
            name = f"{node.domain}.{node.op_type}".lstrip(".")
            raise InputError(
                f"the operation {name} is not supported", "docs/trained-networks.md lists those that are"
            )
    values: dict[str, Value] = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
    inputs = _inputs(model)
    build = Builder(sum(prod(shape) for shape, _ in inputs.values()))
    start = 0
    for name, (shape, _) in inputs.items():
        values[name] = Tensor(0, np.arange(start, start := start + prod(shape)).reshape(shape))
    made_by = dict.fromkeys(values, "Input")
    types = {name: dtype for name, (_, dtype) in inputs.items()}  # of the values that depend on the data
    for node in model.graph.node:
        try:
            arguments = [values[name] if name else None for name in node.input]
            for name, value in zip(node.input, arguments):
                _check_weights(name, value, may_be_infinite=node.op_type in _LIMITING)
            call = Call(build, node.op_type, arguments, attributes(node), opset, len(node.output))
            source = made_by.get(node.input[0], "") if node.input else ""
            with np.errstate(all="ignore"):
                results = _apply(call, source)
            if isinstance(results[0], Tensor):
                given = [types.get(name) or getattr(values.get(name), "dtype", None) for name in node.input]
                types.update(dict.fromkeys(node.output, _result_type(call, given)))
        except InputError as error:
            raise InputError(f"{node.op_type} node {node.name!r}: {error.cause}", error.remedy) from None
        except (ValueError, IndexError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
            cause = f"{node.op_type} node {node.name!r} is malformed ({type(error).__name__}: {error})"
            raise InputError(cause, "export the model again") from None
        values.update(zip(node.output, results))
        made_by.update(
            dict.fromkeys(node.output, _final_op(call, [made_by.get(name) for name in node.input]))
        )
    for output in model.graph.output:
        if output.name not in values:
            raise InputError(f"the output {output.name!r} is not computed, or not supported")
    outputs = {output.name: build.constant(values[output.name]) for output in model.graph.output}
    final_ops = tuple(made_by[name] for name, tensor in outputs.items() for _ in range(tensor.index.size))
    return _finite(build.finish(*outputs.values(), final_ops=final_ops))


def _check_weights(name: str, value: Value | None, may_be_infinite: bool) -> None:
    if isinstance(value, np.ndarray) and (np.isnan(value) if may_be_infinite else ~np.isfinite(value)).any():
        raise InputError(f"the weights {name!r} hold NaN or infinity", _DIVERGED)


def _apply(call: Call, source_op: str) -> list[Value]:
    first = call.inputs[0] if call.inputs else None
    constant = not any(isinstance(value, Tensor) for value in call.inputs)
    if call.op == "Shape":
        return [np.array(call.inputs[0].shape[call.setting("start") : call.setting("end")], dtype=np.int64)]
    if call.op in MOVES or call.op == "Split":
        array = first.index if isinstance(first, Tensor) else call.constant(0)
        parts = split(call, array) if call.op == "Split" else [np.asarray(MOVES[call.op](call, array))]
        return [Tensor(first.node, part) if isinstance(first, Tensor) else part for part in parts]
    if constant and call.op in ON_CONSTANTS:
        return [np.asarray(ON_CONSTANTS[call.op](call))]
    if constant and call.op in ON_INTEGERS and call.constant(0).dtype.kind != "f":
        return [np.asarray(ON_INTEGERS[call.op](*call.inputs))]
    if constant and call.op == "Mul" and any(np.isin(x, (-1, 0, 1)).all() for x in call.inputs):
        return [call.inputs[0] * call.inputs[1]]  # a mask on weights rounds nothing
    if call.op == "Cast":
        return [_cast(call, source_op)]
    if call.op not in OPS:
        raise InputError("it is supported only on constants")
    return [OPS[call.op](call)]


def _result_type(call: Call, given: list[Any]) -> np.dtype[Any]:
    """Refuses the integer arithmetic that differs from that of the reals."""
    if call.op == "Cast":
        return numpy_type(call.setting("to"))
    if call.op in _WHOLE - {"Sign"}:
        return np.dtype(np.int64 if call.op.startswith("Arg") else bool)
    dtype: np.dtype[Any] = np.dtype(given[call.op == "Where"])
    wraps = dtype != np.int64 and call.op in _WRAPPING
    if dtype.kind != "f" and (wraps or call.op in ("Div", "ReduceMean", "ReduceL2")):
        raise InputError(f"it is not supported on values of type {dtype}", "cast them to float32 first")
    return dtype


def _cast(call: Call, source_op: str) -> Tensor:
    x: Tensor = call.inputs[0]
    target = numpy_type(call.setting("to"))
    if target.kind == "b":
        return x if source_op in COMPARISONS else nonzero(call.build, x)
    if source_op in _WHOLE and (target.itemsize >= 4 or source_op not in ("ArgMax", "ArgMin", "Sign")):
        return x
    if target.kind != "f":
        raise InputError("a cast to integers is supported only for comparisons and argmax")
    return x if target.itemsize == 8 else call.build.combine((x, 1), roundings=1)


def _final_op(call: Call, sources: list[str | None]) -> str:
    """The operation that made a value, looking through those that only move, convert or shift it."""
    if call.op == "Cast" and call.setting("to") == 9:
        return "Equal"
    if call.op in ("Add", "Sub", "Sum") and (affine := sorted(AFFINE.intersection(sources))):
        return affine[0]  # its bias, or a residual connection
    if call.op in MOVES or call.op in ("Cast", "Split") or (call.op == "Concat" and len(set(sources)) == 1):
        return sources[0] or call.op
    return call.op


def _inputs(model: Any) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    weights = {tensor.name for tensor in model.graph.initializer}
    found = {}
    for entry in model.graph.input:
        if entry.name not in weights:
            kind = entry.type.tensor_type
            sizes = [dimension.dim_value for dimension in kind.shape.dim]
            if not kind.HasField("shape") or any(size <= 0 for size in sizes[1:]):
                raise InputError(
                    f"the input {entry.name!r} has no fixed shape", "only the batch size may vary"
                )
            if (dtype := numpy_type(kind.elem_type)).kind != "f":
                raise InputError(f"the input {entry.name!r} is of type {dtype}", "export it as float32")
            found[entry.name] = tuple(max(size, 1) for size in sizes), dtype
    if not found:
        raise InputError("the model has no inputs")
    return found


def _finite(graph: Graph) -> Graph:
    for node in graph.nodes:
        numbers: list[Any] = [node.leak] if isinstance(node, Unary) else []
        if isinstance(node, Linear):
            numbers = [node.bias, *(entries(weights)[2] for weights in node.matrices)]
        for part in numbers:
            if not np.isfinite(part).all():
                raise InputError("a weight is NaN or infinite", _DIVERGED)
            if (np.abs(part) < 1e-150).any(where=np.asarray(part) != 0):
                raise InputError("a weight is smaller than 1e-150 but not zero", "set such weights to zero")
    if not graph.outputs:
        raise InputError("the model's output is empty")
    return graph


class Runtime:
    """The model as users run it: onnxruntime, one sample at a time."""

    def __init__(self, model: Any):
        self.data: bytes = model.SerializeToString()
        self.inputs = _inputs(model)

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.data, "inputs": self.inputs}

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.data, options, providers=["CPUExecutionProvider"])

    def __call__(self, points: Array) -> Array:
        ends = np.cumsum([prod(shape) for shape, _ in self.inputs.values()])[:-1]
        rows = []
        for point in points:
            parts = zip(self.inputs.items(), np.split(point, ends))
            feed = {name: part.reshape(shape).astype(dtype) for (name, (shape, dtype)), part in parts}
            rows.append(
                np.concatenate([np.ravel(x).astype(np.float64) for x in self.session.run(None, feed)])
            )
        return np.stack(rows)


def checked(graph: Graph, original: Callable[[Array], Array]) -> Graph:
    """The graph with its original, once the original's outputs are seen to lie within the graph's bounds."""
    # An irrational rotation spreads samples well, without the cost of loading numpy's random numbers.
    spread = np.arange(1, _SAMPLES * graph.input_size + 1).reshape(_SAMPLES, -1) ** 2 * 0.6180339887 % 1
    samples = np.concatenate([spread[:2].round(), spread[2:4], 4 * spread[4:] - 2]).astype(np.float32)
    try:
        actual = original(samples)
    except Exception as error:  # neither onnxruntime's errors nor a module's have a narrower common class
        raise InputError(f"the model does not run: {str(error).strip()[:300]}", "export it again") from None
    lower, upper = output_bounds(graph, samples, samples, linear=False)
    if actual.shape != lower.shape or not (((lower <= actual) & (actual <= upper)) | np.isinf(upper)).all():
        raise InputError(
            "on sample inputs the model's outputs differ from those of its import by more than rounding",
            "check that the model is deterministic and computes in float32; if so, please report this",
        )
    return replace(graph, original=original)
