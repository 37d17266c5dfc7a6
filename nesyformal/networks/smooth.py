"""Recurrent networks whose neurons take real values, all updated at once."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import inf
from typing import Any

from nesyformal.errors import InputError, suggest
from nesyformal.exact import Number, simplest, spelled
from nesyformal.graphs import reversed_edges
from nesyformal.networks.base import BINARY, Value
from nesyformal.networks.network import checked_steps
from nesyformal.networks.neuron import Neuron, NeuronError, NeuronNetwork, WeightedSum

ACTIVATIONS = ("tanh", "sigmoid", "relu", "linear", "step")
SQUASHING: dict[str, tuple[int, int]] = {"tanh": (-1, 1), "sigmoid": (0, 1)}

Range = tuple[Any, Any]  # exact numbers, or an infinite float


class SmoothNetwork(NeuronNetwork):
    """Named neurons with exact weights. A tanh unit gives tanh(slope · z), and a sigmoid unit σ(slope · z).

    `ranges` bound linear, relu and held neurons. With a `band`, a real neuron with the range [low, high] is
    true from `band` up, false from low + high − `band` down, and has no state in between.
    """

    def __init__(
        self,
        neurons: Mapping[str, Neuron],
        steps: int = 1,
        *,
        slope: Number = 1,
        band: Number | None = None,
        ranges: Mapping[str, Sequence[Number]] | None = None,
    ):
        self.steps = checked_steps(steps)
        self.slope = simplest(slope)
        self.band = None if band is None else simplest(band)
        super().__init__(neurons)
        if self.slope <= 0:
            raise InputError(f"slope is {slope}", "give a positive slope")
        self.declared = {name: self._declared_range(name, ends) for name, ends in (ranges or {}).items()}
        self.activations: list[str] = []  # "step" marks every neuron with just two values
        self.units: list[WeightedSum | None] = []  # None is a held neuron
        self.ranges: list[Range] = []
        self._for_each_neuron(self._add)
        self._bound_unsquashed()
        if self.band is not None:
            self._check_band(self.band)

    def _declared_range(self, name: str, ends: Sequence[Number]) -> Range:
        if name not in self.index:
            raise InputError(f"ranges names the unknown neuron {name!r}", suggest(name, self.index))
        if not isinstance(ends, list | tuple) or len(ends) != 2 or simplest(ends[0]) >= simplest(ends[1]):
            raise InputError(f"ranges gives {name!r} no interval", "write [low, high], the lower first")
        return simplest(ends[0]), simplest(ends[1])

    def _add(self, name: str, neuron: Neuron) -> None:
        activation = neuron.activation
        if activation not in ACTIVATIONS:
            raise InputError(f"unknown activation {activation!r}", suggest(str(activation), ACTIVATIONS))
        if neuron.formula is not None:
            raise InputError("a network with real neurons has no formula units", "use weights instead")
        own: Range
        if name in self.declared:
            if neuron.values is not None or not (neuron.held or activation in ("linear", "relu")):
                raise InputError("its activation or `values` fix its range", "remove it from `ranges`")
            activation, own = "linear" if neuron.held else activation, self.declared[name]
            if activation == "relu" and own[0] < 0:
                raise InputError("a relu unit is never negative", "start its range at 0")
        elif activation == "step" or neuron.values is not None:
            values = BINARY if neuron.values is None else tuple(map(simplest, neuron.values))
            if len(values) != 2 or values[0] >= values[1] or not (neuron.held or activation == "step"):
                cause = "here only step and held neurons have `values`: two, the lower first"
                raise InputError(cause, "write, say, values = [-1, 1], or list the neuron under `ranges`")
            activation, own = "step", (values[0], values[1])
        elif activation in SQUASHING:
            own = SQUASHING[activation]
        elif neuron.held:
            raise InputError("it is held, and has no bounds", f"add ranges = {{ {name} = [low, high] }}")
        else:
            own = (0 if activation == "relu" else -inf, inf)
        self.activations.append(activation)
        self.ranges.append(own)
        self.units.append(None if neuron.held else WeightedSum.of(neuron, self.index))

    def _bound_unsquashed(self) -> None:
        """Give linear and relu units the bounds that every run comes to meet, and check the declared ones."""
        units = {
            position: unit
            for position, unit in enumerate(self.units)
            if unit and self.activations[position] in ("linear", "relu")
        }
        readers = reversed_edges([units[p].sources if p in units else () for p in range(len(self.units))])
        pending = [position for position in units if self.names[position] not in self.declared]
        for position in pending:
            (low, high), (least, most) = self.ranges[position], self._image(position, units[position])
            bounded = (least if low == -inf else low, most if high == inf else high)
            if bounded != (low, high):
                self.ranges[position] = bounded
                pending += readers[position]
        for name, (low, high) in self.declared.items():
            if (position := self.index[name]) in units:
                least, most = self._image(position, units[position])
                if least < low or most > high:
                    cause = f"it can reach {shown(least if least < low else most)}, outside its range"
                    raise NeuronError.of(name, InputError(cause, "widen the range, or leave it out"))

    def _image(self, position: int, unit: WeightedSum) -> Range:
        ends = []
        for upper in (False, True):
            terms = [
                (w, self.ranges[source][(w > 0) == upper])
                for source, w in zip(unit.sources, unit.weights)
                if w
            ]
            end: Any = inf if upper else -inf
            if not any(type(value) is float for _, value in terms):
                end = sum(weight * value for weight, value in terms) + unit.bias
                end = end if unit.scale == 1 else Fraction(end, unit.scale)
            ends.append(max(end, 0) if self.activations[position] == "relu" else end)
        return ends[0], ends[1]

    def _check_band(self, band: Value) -> None:
        for (activation, (low, high)), name in dict(
            zip(zip(self.activations, self.ranges), self.names)
        ).items():
            if activation == "step":
                continue
            if type(low) is float or type(high) is float:
                cause = "it is unbounded, so it has no band"
                raise NeuronError.of(name, InputError(cause, "list it under `ranges`, or drop the band"))
            middle = Fraction(low + high, 2)
            if not middle < band <= high or (band == high and activation in SQUASHING):
                raise InputError(
                    f"band is {shown(band)}, but {name!r} ranges from {shown(low)} to {shown(high)}",
                    f"give a band above {shown(middle)} and below {shown(high)}",
                )

    def contains(self, position: int, value: Value) -> bool:
        """Whether a neuron has this value in some state."""
        low, high = self.ranges[position]
        if self.activations[position] == "step":
            return value in (low, high)
        in_gap = self.band is not None and low + high - self.band < value < self.band
        return low <= value <= high and not in_gap

    def update(self, state: Sequence[Number]) -> tuple[float, ...]:
        return self.run(state, 1)

    def run(self, state: Sequence[Number], updates: int) -> tuple[float, ...]:
        """Where `updates` single updates lead, to the precision of floats."""
        from nesyformal.networks.smooth_exact import Enclosures

        exact = Enclosures(self)
        return tuple(exact.named(exact.run(exact.point(state), updates)).values())

    def to_table(self) -> dict[str, Any]:
        table: dict[str, Any] = {"type": "smooth", "steps": self.steps, "slope": spelled(self.slope)}
        if self.band is not None:
            table["band"] = spelled(self.band)
        if self.declared:
            table["ranges"] = {name: list(map(spelled, ends)) for name, ends in self.declared.items()}
        return table | {"neurons": {name: neuron.to_table() for name, neuron in self.neurons.items()}}


def shown(value: Any) -> str:
    return str(value if type(value) is float else spelled(value))
