"""A network as an ONNX model, with the float32 input `x` and output `y`, each (batch, neurons)."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from nesyformal.formats.export_layers import Layer, Plan, plan_of
from nesyformal.formats.files import FilePath, write_atomically
from nesyformal.networks.base import BaseNetwork

_OPSET, _IR_VERSION = 17, 8
_OPS = {"tanh": "Tanh", "sigmoid": "Sigmoid", "relu": "Relu"}


def save_onnx(network: BaseNetwork, path: FilePath, *, feedforward: bool = False) -> Plan:
    """The plan's `inputs` and `outputs` name the columns, as does the model's metadata."""
    plan, graph = plan_of(network, feedforward), _Graph()
    row = "x"
    for _ in range(plan.repeats):
        for layer in plan.layers:
            row = graph.add("Concat", row, graph.layer(layer, row), axis=1)
        row = graph.add("Gather", row, plan.picked, axis=1)
    graph.nodes[-1].output[0] = "y"
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", len(columns)])]
        for name, columns in (("x", plan.inputs), ("y", plan.outputs))
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "network", ends[0], ends[1], graph.constants),
        producer_name="nesyformal",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, {"inputs": json.dumps(plan.inputs), "outputs": json.dumps(plan.outputs)})
    write_atomically(path, model.SerializeToString())
    return plan


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._stored: dict[int, tuple[str, object]] = {}  # by identity, so that repeats share their weights

    def add(self, op: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self.nodes.append(helper.make_node(op, names, [result := f"v{len(self.nodes)}"], **attributes))
        return result

    def _constant(self, values: Any) -> str:
        if id(values) not in self._stored:
            self._stored[id(values)] = (name := f"c{len(self.constants)}"), values
            array = np.asarray(values, np.int64 if isinstance(values, list) else np.float32)
            self.constants.append(numpy_helper.from_array(array, name))
        return self._stored[id(values)][0]

    def layer(self, layer: Layer, row: str) -> str:
        total = self.add(
            "Gemm", self.add("Gather", row, layer.sources, axis=1), layer.weight, layer.bias, transB=1
        )
        if layer.gain != 1:
            total = self.add("Mul", total, layer.gain)
        if layer.activation != "step":
            return self.add(_OPS[layer.activation], total) if layer.activation in _OPS else total
        fires = self.add("Cast", self.add("GreaterOrEqual", total, 0.0), to=TensorProto.FLOAT)
        low, high = layer.values
        if (low == 0).all() and (high == 1).all():
            return fires
        return self.add("Add", self.add("Mul", fires, high - low), low)
