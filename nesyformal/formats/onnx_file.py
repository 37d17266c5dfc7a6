"""Reads an ONNX file's bytes into its messages and its weights into arrays."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from functools import cache
from math import prod
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from nesyformal.errors import InputError
from nesyformal.tensor.builder import MAX_WEIGHTS, check_size
from nesyformal.tensor.graph import Array

# TensorProto.DataType -> (numpy type, the field that holds the values when they are not raw bytes)
TYPES = {
    1: ("<f4", "float_data"),
    2: ("u1", "int32_data"),
    3: ("i1", "int32_data"),
    5: ("<i2", "int32_data"),
    6: ("<i4", "int32_data"),
    7: ("<i8", "int64_data"),
    9: ("?", "int32_data"),
    11: ("<f8", "double_data"),
}
# AttributeProto.AttributeType -> its field
_ATTRIBUTES = {1: "f", 2: "i", 3: "s", 4: "t", 6: "floats", 7: "ints"}


@cache
def schema() -> ModuleType:
    """The onnx package's message classes alone. All of `import onnx` takes longer than most proofs."""
    name = "onnx.onnx_ml_pb2"
    if name in sys.modules:
        return sys.modules[name]
    package = importlib.util.find_spec("onnx")
    assert package and package.origin
    spec = importlib.util.spec_from_file_location(name, Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def parse_model(data: bytes, read_beside: Callable[[str], bytes]) -> Any:
    """A ModelProto with all its weights inside it. `read_beside` gives the bytes of an external file."""
    model = schema().ModelProto()
    damaged = InputError("this is not a whole ONNX model", "it may be truncated; export or download it again")
    try:
        model.ParseFromString(data)
    except DecodeError:
        raise damaged from None
    if not (model.graph.input and model.graph.output and model.opset_import):
        raise damaged
    read_once = cache(read_beside)
    for tensor in _tensors(model):
        if tensor.data_location == tensor.EXTERNAL:
            place = {entry.key: entry.value for entry in tensor.external_data}
            if not all(place.get(key, "0").isdecimal() for key in ("offset", "length")):
                raise damaged
            content = read_once(place.get("location", ""))
            start = int(place.get("offset", 0))
            tensor.raw_data = content[start : start + int(place.get("length", len(content)))]
            tensor.data_location = tensor.DEFAULT
            del tensor.external_data[:]
    return model


def external_path(model: Path, location: str) -> Path:
    """Where a model's external weights are. A model may not read files outside its own folder."""
    path = model.parent / location
    if "\0" in location or not path.resolve().is_relative_to(model.parent.resolve()):
        raise InputError(
            f"the model keeps weights in {location!r}, which is outside its own folder",
            "export it again with its weights beside it or inside it",
        )
    return path


def _tensors(model: Any) -> Iterator[Any]:
    yield from model.graph.initializer
    for node in model.graph.node:
        yield from (attribute.t for attribute in node.attribute if attribute.HasField("t"))


def numpy_type(code: int) -> np.dtype[Any]:
    if code not in TYPES:
        known = schema().TensorProto.DataType
        name = known.Name(code).lower() if code in known.values() else code
        raise InputError(f"tensors of type {name} are not supported", "export the model in float32")
    return np.dtype(TYPES[code][0])


def to_array(tensor: Any) -> Array:
    dtype = numpy_type(tensor.data_type)
    check_size(prod(tensor.dims), MAX_WEIGHTS)
    if tensor.HasField("raw_data"):
        whole = len(tensor.raw_data) % dtype.itemsize == 0
        values = np.frombuffer(tensor.raw_data if whole else b"", dtype)
    else:
        values = np.array(getattr(tensor, TYPES[tensor.data_type][1]), dtype)
    if values.size != prod(tensor.dims):
        raise InputError(
            f"the weights {tensor.name!r} do not fill their shape {list(tensor.dims)}",
            "the model or its external data may be truncated; export or download it again",
        )
    return values.reshape(tuple(tensor.dims))


def attributes(node: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for attribute in node.attribute:
        if attribute.type not in _ATTRIBUTES:
            raise InputError(f"its attribute {attribute.name!r} is of a kind that is not supported")
        field = _ATTRIBUTES[attribute.type]
        value = getattr(attribute, field)
        if field == "t":
            value = to_array(value)
        elif field == "s":
            value = value.decode(errors="replace")
        found[attribute.name] = list(value) if field in ("floats", "ints") else value
    return found
