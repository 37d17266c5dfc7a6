"""Live torch modules as tensor graphs. They are traced to ONNX, and compared with the module itself."""

import copy
import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from nesyformal.errors import InputError
from nesyformal.formats.onnx_file import parse_model
from nesyformal.formats.onnx_import import checked, translate
from nesyformal.tensor.graph import Array, Graph


def from_torch(module: Any, input_shape: int | Sequence[int]) -> Graph:
    """The graph of a module in evaluation mode. `input_shape` is that of one sample, without the batch.

    The module is copied, so training it further does not change the graph.
    """
    original = _Module(module, input_shape)
    return checked(translate(parse_model(original.export(), lambda location: b"")), original)


def onnx_bytes(module: Any, input_shape: int | Sequence[int]) -> bytes:
    """The module as an ONNX file that a theory can name, with its weights unchanged."""
    return _Module(module, input_shape).export()


class _Module:
    def __init__(self, module: Any, input_shape: int | Sequence[int]):
        import torch

        if not isinstance(module, torch.nn.Module):
            raise InputError(f"expected a torch.nn.Module, not {type(module).__name__}")
        # Pruning and weight norm keep a computed weight, which torch will not copy. Their hooks renew it.
        computed = {
            id(value): value.detach().clone()
            for part in module.modules()
            for value in vars(part).values()
            if isinstance(value, torch.Tensor) and not value.is_leaf
        }
        try:
            self.module = copy.deepcopy(module, computed).cpu().eval()
        except Exception as error:  # a module may hold any object
            cause = f"the module cannot be copied: {str(error)[:300]}"
            raise InputError(cause, "remove what `copy.deepcopy` fails on") from None
        self.shape = (1, input_shape) if isinstance(input_shape, int) else (1, *input_shape)
        self.dtype = next((weights.dtype for weights in self.module.parameters()), torch.float32)

    def __call__(self, points: Array) -> Array:
        import torch

        rows = []
        with torch.no_grad():
            for point in points:
                result = self.module(torch.tensor(point, dtype=self.dtype).reshape(self.shape))
                parts = result.values() if isinstance(result, dict) else result
                parts = [result] if isinstance(result, torch.Tensor) else parts
                rows.append(np.concatenate([part.double().numpy().ravel() for part in parts]))
        return np.stack(rows)

    def export(self) -> bytes:
        import torch

        from nesyformal.formats.torch_watch import PYTHON_VALUE, check_traceable

        written = io.BytesIO()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                # Folding would round batch norm into the weights of the layer before it.
                torch.onnx.export(
                    self.module,
                    (torch.zeros(self.shape, dtype=self.dtype),),
                    written,  # type: ignore[arg-type]
                    dynamo=False,
                    opset_version=17,
                    do_constant_folding=False,
                )
            except Exception as error:  # tracing runs the user's own forward method
                cause = f"the module cannot be traced on inputs of shape {self.shape}: {str(error)[:300]}"
                raise InputError(cause, "check the input shape and the operations it uses") from None
        for warning in caught:
            if warning.category.__name__ == "TracerWarning" and re.match(
                "Converting a tensor", str(warning.message)
            ):
                raise InputError(*PYTHON_VALUE, warning.filename, warning.lineno)
        check_traceable(self.module, torch.zeros(self.shape, dtype=self.dtype))
        return written.getvalue()
