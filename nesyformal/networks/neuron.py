"""A neuron as users write it, and its weighted sum in integers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import lcm
from operator import itemgetter, mul
from typing import Any, NamedTuple, TypeVar

from nesyformal.errors import InputError, suggest
from nesyformal.exact import Number, ratio, spelled
from nesyformal.logic.formula import Formula
from nesyformal.networks.base import BaseNetwork

T = TypeVar("T")

_DENOMINATOR = itemgetter(1)


@dataclass(slots=True)
class Neuron:
    """`weights` lead from the named neurons into this one. A `formula` over binary neurons may replace them."""

    bias: Number = 0
    weights: Mapping[str, Number] = field(default_factory=dict)
    activation: str = "step"
    hidden: bool = False
    held: bool = False
    values: Sequence[Number] | None = None
    formula: Formula | str | None = None

    def to_table(self) -> dict[str, Any]:
        entries = {
            "bias": spelled(self.bias),
            "weights": {source: spelled(weight) for source, weight in self.weights.items()},
            "activation": self.activation != "step" and self.activation,
            "hidden": self.hidden,
            "held": self.held,
            "values": self.values and [spelled(value) for value in self.values],
            "formula": self.formula and str(self.formula),
        }
        return {key: entry for key, entry in entries.items() if entry}


class WeightedSum(NamedTuple):
    """(bias + weights · state[sources]) / scale."""

    sources: list[int]
    weights: list[int]
    bias: int
    scale: int

    @staticmethod
    def of(neuron: Neuron, index: Mapping[str, int]) -> "WeightedSum":
        try:
            sources = [*map(index.__getitem__, neuron.weights)]
        except KeyError as error:
            name = str(error.args[0])
            raise InputError(
                f"a weight comes from the unknown neuron {name!r}", suggest(name, index)
            ) from None
        ratios = [*map(ratio, neuron.weights.values()), ratio(neuron.bias)]
        scale = lcm(*map(_DENOMINATOR, ratios))
        weights = [numerator * (scale // denominator) for numerator, denominator in ratios]
        bias = weights.pop()
        return WeightedSum(sources, weights, bias, scale)

    def scaled(self, state: Sequence[Any]) -> Any:
        return sum(map(mul, self.weights, map(state.__getitem__, self.sources)), self.bias)


class NeuronNetwork(BaseNetwork):
    """What all networks of named neurons share, however they are updated."""

    def __init__(self, neurons: Mapping[str, Neuron]):
        self.names: Sequence[str] = list(neurons)
        self.index = dict(zip(neurons, range(len(neurons))))
        self.neurons, self.notes = _without_ignored_inputs(neurons, self.index)
        self.visible = [name for name, neuron in neurons.items() if not neuron.hidden]
        self.held = dict.fromkeys(name for name, neuron in neurons.items() if neuron.held)
        if not self.visible:
            raise InputError("the network has no visible neuron", "give it a neuron that is not hidden")

    def _for_each_neuron(self, build: Callable[[str, Neuron], T]) -> list[T]:
        """A mistake that `build` finds is given its neuron's name."""
        built = []
        for name, neuron in self.neurons.items():
            try:
                built.append(build(name, neuron))
            except InputError as error:
                raise NeuronError.of(name, error) from None
        return built


def _without_ignored_inputs(
    neurons: Mapping[str, Neuron], index: Mapping[str, int]
) -> tuple[dict[str, Neuron], list[str]]:
    """A held neuron keeps its value, so its bias and weights are only checked. Gives a note if there are any."""
    kept, ignored = dict(neurons), []
    for name, neuron in neurons.items():
        if neuron.held:
            try:
                total = WeightedSum.of(neuron, index)
            except InputError as error:
                raise NeuronError.of(name, error) from None
            kept[name] = replace(neuron, bias=0, weights={})
            ignored += [name] * bool(total.bias or any(total.weights))
    more = f" and {len(ignored) - 1:,} more" * (len(ignored) > 1)
    return kept, [
        f"the bias and weights of the held neuron {name!r}{more} are ignored" for name in ignored[:1]
    ]


class NeuronError(InputError):
    """A mistake in one neuron, which a reader of files can find the line of."""

    neuron = ""

    @staticmethod
    def of(name: str, error: InputError) -> "NeuronError":
        located = NeuronError(f"neuron {name!r}: {error.cause}", error.remedy)
        located.neuron = name
        return located
