"""A formula's truth over boxes of inputs, as a theory that the checker can decide."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from nesyformal.errors import InputError
from nesyformal.exact import exact, spelled
from nesyformal.formats.files import FilePath, write_atomically
from nesyformal.formats.theory_writer import as_toml
from nesyformal.formats.torch_import import onnx_bytes
from nesyformal.learning.ltn.grounding import Grounding, Symbol
from nesyformal.learning.ltn.operators import graded
from nesyformal.learning.ltn.plan import Plan
from nesyformal.logic.first_order_syntax import parse_first_order
from nesyformal.logic.first_order_tree import Quantifier, subformulas
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.networks.feedforward import FeedForward
from nesyformal.theory import Claim, Theory

if TYPE_CHECKING:
    from nesyformal.learning.ltn.network import LogicTensorNetwork


class _Truth(torch.nn.Module):
    """From one flat row that holds every variable, to the formula's truth. The variables act as constants."""

    def __init__(self, network: "LogicTensorNetwork", plan: Plan, shapes: Mapping[str, list[int]]):
        super().__init__()
        self.network, self._plan, self._shapes = network, plan, shapes

    def forward(self, row: Tensor) -> Tensor:
        symbols, start = self.network.symbols(), 0
        for name, shape in self._shapes.items():
            stop = start + torch.Size(shape).numel()
            symbols[name], start = Symbol(row[:, start:stop].reshape(shape)), stop
        truth = Grounding(self._plan, symbols, {}, self.network.operators).truth(self._plan.steps[0])
        return graded(truth).value().reshape(1, 1)


def truth_theory(
    network: "LogicTensorNetwork", text: str, boxes: Mapping[str, Any], **options: Any
) -> Theory:
    module, bounds = _over_boxes(network, text, boxes)
    subject = FeedForward(module, list(bounds), ["truth"], bounds=bounds, threshold=0.5)
    return Theory(subject, Fuzzy("truth"), [Claim("fidelity", text, outputs="values", **options)])


def export_truth(
    network: "LogicTensorNetwork", path: FilePath, text: str, boxes: Mapping[str, Any], **options: Any
) -> None:
    """The same theory as a file, beside an ONNX model of the formula's truth."""
    module, bounds = _over_boxes(network, text, boxes)
    model = Path(path).with_name(Path(path).name.removesuffix(".toml") + ".onnx")
    subject = {"file": model.name, "inputs": list(bounds), "outputs": ["truth"], "threshold": "1/2"}
    ends = {name: [spelled(exact(end)) for end in pair] for name, pair in bounds.items()}
    numbers = {key: spelled(exact(value)) for key, value in options.items()}
    tables = {
        "network": {**subject, "bounds": ends},
        "knowledge": {"logic": "fuzzy", "text": "truth"},
        "claims": [{"kind": "fidelity", "name": text, "outputs": "values", **numbers}],
    }
    write_atomically(model, onnx_bytes(module, len(bounds)))
    write_atomically(path, as_toml(tables))


def _over_boxes(
    network: "LogicTensorNetwork", text: str, boxes: Mapping[str, Any]
) -> tuple[_Truth, dict[str, tuple[float, float]]]:
    if not boxes:
        raise InputError("no variable has a box", "pass, say, x=(lower, upper)")
    network.parse(text, boxes)
    formula = parse_first_order(text)
    if any(isinstance(part, Quantifier) for part in subformulas(formula)):
        raise InputError("the formula has a quantifier", "leave its variables free; each ranges over its box")
    shapes: dict[str, list[int]] = {}
    bounds: dict[str, tuple[float, float]] = {}
    for name, box in boxes.items():
        try:
            lower, upper = np.broadcast_arrays(*(np.asarray(end, dtype=float) for end in box))
        except (TypeError, ValueError):
            raise InputError(
                f"the box of {name!r} is not a pair", "give (lower, upper), each like one row"
            ) from None
        shapes[name] = list(lower.shape)
        ends = zip(lower.flatten().tolist(), upper.flatten().tolist())
        bounds |= {f"{name}_{k}": pair for k, pair in enumerate(ends)}
    return _Truth(network, Plan([formula], {}), shapes), bounds
