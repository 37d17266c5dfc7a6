"""Watches a module run, for steps that torch's tracer leaves out or changes without a warning.

Sample inputs cannot show these, since the step may matter only on other inputs.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from nesyformal.errors import InputError

PYTHON_VALUE = (
    "the module turns a tensor into a Python or numpy value, so its steps may depend on the data",
    "use torch.where in place of `if`",
)
_UNSEEN = (
    "the module reads a value through `.data` or a deep copy, from an earlier call, "
    "or after changing it in place through another view, which tracing does not follow",
    "use detach() for `.data`, and assign results instead of changing tensors in place",
)
_SOFTPLUS_THRESHOLD = 20  # torch's default; from here on x is far within the allowance of softplus(x)


def check_traceable(module: Any, example: Any) -> None:
    flow = _Flow()
    for _ in range(2):  # the second call shows what the first left behind
        flow.followed.clear()
        flow.follow(given := example.clone(), written=True)
        with torch.no_grad(), _Calls(flow), flow:
            result = module(given)
        flow.read(result)
    if flow.faults:
        raise InputError(*flow.faults[0])


class _Flow(TorchDispatchMode):
    """The tracer follows tensor objects, but values live in storages, which several tensors may share."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.contents: dict[Any, object] = {}  # for each storage that depends on the input, its last write
        self.followed: dict[int, tuple[Any, object]] = {}  # each tensor, and the write that the tracer knows
        self.faults: list[tuple[str, str]] = []  # not raised, as TorchScript would wrap the error

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch imports its compiler, which takes seconds

    def follow(self, tensor: Any, written: bool) -> None:
        storage = tensor.untyped_storage()
        if written or storage not in self.contents:
            self.contents[storage] = object()
        self.followed[id(tensor)] = tensor, self.contents[storage]

    def read(self, values: Any) -> bool:
        """Whether any of them depends on the input."""
        depends = False
        for tensor in _tensors(values):
            content = self.contents.get(tensor.untyped_storage())
            if content is not self.followed.get(id(tensor), (tensor, None))[1]:
                self.faults.append(_UNSEEN)
            depends |= content is not None
        return depends

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        given = dict(zip((argument.name for argument in func._schema.arguments), args)) | kwargs
        if given.get("divisor_override") is not None:
            self.faults.append(("tracing ignores `divisor_override`", "drop it, and scale the result"))
        if (
            func.name() == "aten::softplus"
            and given.get("threshold", _SOFTPLUS_THRESHOLD) < _SOFTPLUS_THRESHOLD
        ):
            self.faults.append(("tracing ignores the `threshold` of softplus", "leave it at 20"))
        depends = self.read(given)
        result = func(*args, **kwargs)
        if depends:
            if isinstance(result, bool | int | float):
                self.faults.append(PYTHON_VALUE)
            for argument in func._schema.arguments:
                if argument.is_write:
                    for tensor in _tensors(given.get(argument.name)):
                        self.follow(tensor, written=True)
            for tensor in _tensors(result):
                self.follow(tensor, written=False)
        return result


class _Calls(TorchFunctionMode):
    """Calls that look like others at the level of `_Flow`."""

    def __init__(self, flow: _Flow):
        self.flow = flow

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        earlier = len(self.flow.faults)
        result = func(*args, **(kwargs or {}))
        if func is torch.Tensor.item:  # the tracer warns of it, unless it is a check that tracing skips
            del self.flow.faults[earlier:]
        if getattr(func, "__self__", None) is torch.Tensor.data:  # a constant to the tracer, unlike detach()
            self.flow.followed.pop(id(result), None)
        return result


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _tensors(part)
