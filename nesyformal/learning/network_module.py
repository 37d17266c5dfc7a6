"""A network as a trainable torch module, and the way back."""

from dataclasses import replace

import torch

from nesyformal.formats.export_layers import Layer, plan_of
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.network import Network
from nesyformal.networks.smooth import SmoothNetwork


class Units(torch.nn.Module):
    """A step unit is exact on the way forward, and has a sigmoid's gradient on the way back."""

    sources: torch.Tensor
    mask: torch.Tensor
    values: torch.Tensor

    def __init__(self, layer: Layer, dense: bool):
        super().__init__()
        self.neurons, self.activation, self.gain = layer.neurons, layer.activation, layer.gain
        self.weight = torch.nn.Parameter(torch.from_numpy(layer.weight), not layer.wiring)
        self.bias = torch.nn.Parameter(torch.from_numpy(layer.bias), not layer.wiring)
        self.register_buffer("sources", torch.tensor(layer.sources))
        self.register_buffer("mask", ((self.weight != 0) | dense).float())
        self.register_buffer("values", torch.from_numpy(layer.values))

    def forward(self, row: torch.Tensor) -> torch.Tensor:
        total = torch.nn.functional.linear(
            row.index_select(-1, self.sources), self.weight * self.mask, self.bias
        )
        total = total if self.gain == 1 else total * self.gain
        if self.activation != "step":
            return total if self.activation == "linear" else getattr(torch, self.activation)(total)
        fires = (total >= 0).to(total.dtype)
        if self.training and total.requires_grad:
            soft = torch.sigmoid(total)
            fires = fires + (soft - soft.detach())
        return self.values[0] + fires * (self.values[1] - self.values[0])


class NetworkModule(torch.nn.Module):
    picked: torch.Tensor

    def __init__(self, network: BaseNetwork, feedforward: bool, dense: bool):
        super().__init__()
        plan = plan_of(network, feedforward, dense)
        assert isinstance(network, Network | SmoothNetwork)
        self.network, self.inputs, self.outputs, self.repeats = (
            network,
            plan.inputs,
            plan.outputs,
            plan.repeats,
        )
        self.layers = torch.nn.ModuleList([Units(layer, dense) for layer in plan.layers])
        self.register_buffer("picked", torch.tensor(plan.picked))

    def forward(self, row: torch.Tensor) -> torch.Tensor:
        for _ in range(self.repeats):
            for layer in self.layers:
                row = torch.cat([row, layer(row)], dim=-1)
            row = row.index_select(-1, self.picked)
        return row

    def to_network(self) -> Network | SmoothNetwork:
        """The same neurons with the present weights, each at its exact binary value."""
        old, layers = self.network, [layer for layer in self.layers if isinstance(layer, Units)]
        row = [*self.inputs, *(name for layer in layers for name in layer.neurons)]
        neurons = dict(old.neurons)
        for layer in layers:
            sources = [row[place] for place in layer.sources.tolist()]
            for name, weights, bias in zip(
                layer.neurons, (layer.weight * layer.mask).tolist(), layer.bias.tolist()
            ):
                kept = {source: weight for source, weight in zip(sources, weights) if weight}
                neurons[name] = replace(neurons[name], bias=bias, weights=kept)
        if isinstance(old, Network):
            return Network(neurons, old.steps)
        return SmoothNetwork(neurons, old.steps, slope=old.slope, band=old.band, ranges=old.declared)
