"""Arranges a network's neurons as dense float32 layers, for torch and ONNX.

A run keeps a growing row of values: the inputs, and then the neurons of each layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from math import lcm

import numpy as np
from numpy.typing import NDArray

from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.graphs import acyclic_order
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.smooth import SQUASHING, SmoothNetwork

MAX_WEIGHTS = 2**27
_EXACT_WHOLE = 2**24  # float32 holds every whole number up to this


@dataclass
class Layer:
    """activation(gain · (weight @ row[sources] + bias)). A step unit gives `values[0]` or `values[1]`."""

    neurons: list[str]
    activation: str
    gain: float
    sources: list[int]
    weight: NDArray[np.float32]
    bias: NDArray[np.float32]
    values: NDArray[np.float32]
    wiring: bool  # it only copies, so training must leave it alone


@dataclass
class Plan:
    """The layers are run `repeats` times, each time from the last outputs."""

    inputs: list[str]
    layers: list[Layer]
    outputs: list[str]
    picked: list[int]  # where the outputs are in the row
    repeats: int


def plan_of(network: BaseNetwork, feedforward: bool, dense: bool = False) -> Plan:
    """With `dense`, a layer also has a zero weight from each earlier neuron that it does not read."""
    if not isinstance(network, Network | SmoothNetwork):
        raise InputError(f"a {type(network).__name__} cannot be exported", "give a finite or smooth network")
    for name, neuron in network.neurons.items():
        if neuron.formula is not None:
            remedy = "extract a program from the network, and export its core encoding"
            raise InputError(f"the neuron {name!r} has a formula, and no weights to export", remedy)
    moving = [name for name in network.names if name not in network.held]
    inputs, stages, outputs = _stages(network) if feedforward else (network.names, [moving], network.names)
    places = {name: place for place, name in enumerate(inputs)}
    computed: dict[str, int] = {}
    layers: list[Layer] = []
    room = MAX_WEIGHTS
    for stage in stages:
        for _, group in groupby(
            sorted(stage, key=lambda name: _kind(network, name)), lambda name: _kind(network, name)
        ):
            names = list(group)
            read = {source for name in names for source in _weights(network.neurons[name])}
            sources = [name for name in places if name in read or (dense and not _kind(network, names[0])[1])]
            if (room := room - len(names) * len(sources)) < 0:
                raise InputError(
                    f"its dense layers have over {MAX_WEIGHTS:,} weights", "export a smaller network"
                )
            layers.append(_layer(network, names, sources or inputs[:1], places))
            start = len(inputs) + len(computed)
            computed |= {name: start + offset for offset, name in enumerate(names)}
        places |= {name: computed[name] for name in stage if name not in places}
    picked = [computed.get(name, places[name]) for name in outputs]
    return Plan(list(inputs), layers, list(outputs), picked, 1 if feedforward else network.steps)


def _weights(neuron: Neuron) -> dict[str, Fraction]:
    return {source: number for source, weight in neuron.weights.items() if (number := exact(weight))}


def _kind(network: Network | SmoothNetwork, name: str) -> tuple[str, bool]:
    neuron = network.neurons[name]
    copies = (
        neuron.activation == "linear" and list(_weights(neuron).values()) == [1] and not exact(neuron.bias)
    )
    return neuron.activation, copies


def _stages(network: Network | SmoothNetwork) -> tuple[list[str], list[list[str]], list[str]]:
    """An acyclic network leads from its held neurons to its limit. A cyclic one is cut at its visible neurons."""
    reads = [[network.index[source] for source in _weights(neuron)] for neuron in network.neurons.values()]
    outputs = [name for name in network.visible if name not in network.held]
    inputs = list(network.held)
    if len(acyclic_order(reads)) < len(reads) or not inputs:
        inputs = [name for name, neuron in network.neurons.items() if neuron.held or not neuron.hidden]
    given = {network.index[name] for name in inputs}
    order = acyclic_order(reads, given)
    if len(order) < len(reads) or not outputs:
        cause = "it has a cycle of hidden neurons" if outputs else "it has no output"
        raise InputError(f"the network has no feed-forward form: {cause}", "export its update instead")
    depths = dict.fromkeys(given, 0)
    stages: list[list[str]] = [[] for _ in range(len(order) + 1)]
    for position in [
        *(p for p in order if p not in given),
        *(p for p in map(network.index.__getitem__, outputs) if p in given),
    ]:
        depth = max((depths[source] for source in reads[position]), default=0)
        stages[depth].append(network.names[position])
        depths.setdefault(position, depth + 1)
    return inputs, [sorted(stage, key=network.index.__getitem__) for stage in stages if stage], outputs


def _layer(
    network: Network | SmoothNetwork, names: list[str], sources: Sequence[str], places: dict[str, int]
) -> Layer:
    activation, wiring = _kind(network, names[0])
    column = {source: number for number, source in enumerate(sources)}
    matrix = np.zeros((len(names), len(sources) + 1), np.float32)
    for row, name in zip(matrix, names):
        weights = _weights(network.neurons[name])
        numbers = [*weights.values(), exact(network.neurons[name].bias)]
        if max(map(abs, numbers)) >= 2**127:
            raise InputError(f"a weight of {name!r} is too large for float32", "scale it down")
        # Rounding 0.1 + 0.2 − 0.3 would break a step unit's tie, and scaling it to whole numbers does not.
        scale = lcm(*[number.denominator for number in numbers])
        if activation == "step" and scale & (scale - 1) and sum(map(abs, numbers)) * scale <= _EXACT_WHOLE:
            numbers = [number * scale for number in numbers]
        row[[*map(column.__getitem__, weights), -1]] = list(map(float, numbers))
    values = [(activation == "step" and network.neurons[name].values) or (0, 1) for name in names]
    return Layer(
        names,
        activation,
        float(network.slope) if isinstance(network, SmoothNetwork) and activation in SQUASHING else 1.0,
        [places[source] for source in sources],
        matrix[:, :-1].copy(),
        matrix[:, -1].copy(),
        np.array([[float(exact(value)) for value in pair] for pair in values], np.float32).T.copy(),
        wiring,
    )
