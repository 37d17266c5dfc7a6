"""Candidate networks (Definition 2.1) with finitely many states, all updated at once."""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from nesyformal.circuit import Circuit
from nesyformal.errors import InputError, suggest
from nesyformal.exact import simplest
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.networks import lowering
from nesyformal.networks.base import BINARY, FiniteDynamics, Value
from nesyformal.networks.neuron import Neuron, NeuronNetwork, WeightedSum

ACTIVATIONS = ("step", "linear")
MAX_STEPS = 10_000
MAX_VALUES = 1024


class Network(NeuronNetwork, FiniteDynamics):
    """Named neurons with exact weights. `steps` is the computation time t_c."""

    def __init__(self, neurons: Mapping[str, Neuron], steps: int = 1):
        self.steps = checked_steps(steps)
        super().__init__(neurons)
        self.values = self._for_each_neuron(_declared_values)
        self.units = self._for_each_neuron(self._unit)  # None is a held neuron
        self.linear = [neuron.activation == "linear" for neuron in neurons.values()]

    @classmethod
    def from_arrays(
        cls,
        weights: Any,
        biases: Any,
        names: Sequence[str] | None = None,
        *,
        hidden: Collection[str] = (),
        held: Collection[str] = (),
        steps: int = 1,
    ) -> "Network":
        """Step units with x' = step(Wx + b): `weights[i, j]` leads from neuron j into neuron i.

        `weights` may be a SciPy sparse matrix. The default names are x1, x2, ...
        """
        return cls(neurons_from_arrays(weights, biases, names, hidden, held), steps)

    def _unit(self, own: str, neuron: Neuron) -> WeightedSum | Formula | None:
        if neuron.formula is None:
            if neuron.held:
                return None
            total = WeightedSum.of(neuron, self.index)
            if neuron.activation == "linear":
                self._check_closed(total, self.values[self.index[own]])
            return total
        if neuron.weights or simplest(neuron.bias) or neuron.held:
            what = "keeps its initial value" if neuron.held else "follows its formula"
            raise InputError(f"it {what}, so its other inputs would be ignored", "remove one or the other")
        formula = neuron.formula
        if not isinstance(formula, Formula):
            formula = parse_formula(formula, signed_atoms=True)
        for name in formula.atoms:
            if name not in self.index:
                raise InputError(f"its formula names the unknown neuron {name!r}", suggest(name, self.index))
        if any(self.values[self.index[name]] != BINARY for name in (own, *formula.atoms)):
            raise InputError("a formula reads and gives only the values 0 and 1", "use weights instead")
        return formula

    def _check_closed(self, total: WeightedSum, values: tuple[Value, ...]) -> None:
        """A linear unit must map the state space into itself. Adding a source never makes fewer sums."""
        sums: set[Value] = {total.bias}
        for source, weight in zip(total.sources, total.weights):
            sums = {partial + weight * value for partial in sums for value in self.values[source]}
            if len(sums) > len(values):
                raise InputError(
                    f"its sum takes more than its {len(values)} values", "list them all in `values`"
                )
        if outside := {Fraction(scaled, total.scale) for scaled in sums}.difference(values):
            raise InputError(
                f"its sum can be {min(outside)}, which is not among its values", "add it to `values`"
            )

    def update(self, state: Sequence[Any]) -> tuple[Any, ...]:
        def truth(name: str) -> Any:
            return state[self.index[name]]

        following = []
        for unit, linear, values, own in zip(self.units, self.linear, self.values, state, strict=True):
            if unit is None:
                following.append(own)
            elif isinstance(unit, Formula):
                following.append(unit.value(truth))
            elif linear:
                scaled = unit.scaled(state)
                following.append(sum((scaled == value * unit.scale) * value for value in values))
            else:
                following.append(values[0] + (unit.scaled(state) >= 0) * (values[1] - values[0]))
        return tuple(following)

    def fits_machine_integers(self) -> bool:
        values = {value for own in self.values for value in own}
        sums = [unit for unit in self.units if isinstance(unit, WeightedSum)]
        reach = max((sum(map(abs, unit.weights)) + abs(unit.bias) + unit.scale for unit in sums), default=1)
        return all(type(value) is int and (abs(value) + 1) * reach < 2**61 for value in values)

    @cached_property
    def bit_definitions(self) -> list[lowering.Inequality | Formula | None]:
        return list(lowering.bit_definitions(self))

    @cached_property
    def plain_counts(self) -> list[int]:
        return [
            lowering.plain_count(unit[1], unit[2]) if isinstance(unit, tuple) else 0
            for unit in self.bit_definitions
        ]

    def next_bits(self, circuit: Circuit, bits: Sequence[int], shapes: str) -> list[int]:
        return lowering.next_bits(self, circuit, bits, shapes)

    def to_table(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "neurons": {name: neuron.to_table() for name, neuron in self.neurons.items()},
        }


def checked_steps(steps: Any) -> int:
    if isinstance(steps, bool) or not hasattr(steps, "__index__") or not 1 <= steps <= MAX_STEPS:
        raise InputError(f"steps is {steps}", f"give a whole number from 1 to {MAX_STEPS:,}")
    return int(steps)


def _declared_values(_name: str, neuron: Neuron) -> tuple[Value, ...]:
    if neuron.values is None and neuron.activation == "step":
        return BINARY
    if neuron.activation not in ACTIVATIONS:
        raise InputError(f"unknown activation {neuron.activation!r}", suggest(neuron.activation, ACTIVATIONS))
    values = BINARY if neuron.values is None else tuple(map(simplest, neuron.values))
    if neuron.activation == "step" and not neuron.held and (len(values) != 2 or values[0] >= values[1]):
        raise InputError("a step unit has two values, the lower first", "write, say, values = [-1, 1]")
    if not 1 <= len(values) <= MAX_VALUES or len(set(values)) < len(values):
        raise InputError(
            "its values are empty, repeated or too many", f"list 1 to {MAX_VALUES:,} distinct numbers"
        )
    return tuple(sorted(values))


def neurons_from_arrays(
    weights: Any, biases: Any, names: Sequence[str] | None, hidden: Collection[str], held: Collection[str]
) -> dict[str, Neuron]:
    import numpy

    offsets = numpy.asarray(biases)
    matrix = weights.tocsr() if hasattr(weights, "tocsr") else numpy.asarray(weights)
    labels = [f"x{number + 1}" for number in range(offsets.size)] if names is None else list(map(str, names))
    if (
        offsets.ndim != 1
        or matrix.shape != (offsets.size,) * 2
        or not len(set(labels)) == len(labels) == offsets.size
    ):
        cause = f"weights of shape {matrix.shape}, biases of shape {offsets.shape} and {len(set(labels))} names differ"
        raise InputError(cause, "give an n × n matrix, n biases and n distinct names")
    hidden, held = set(hidden), set(held)
    for name in sorted((hidden | held).difference(labels), key=str):
        raise InputError(f"there is no neuron {name!r}", suggest(str(name), labels))
    incoming: list[dict[str, Any]] = [{} for _ in labels]
    rows, columns = matrix.nonzero()
    for row, column, weight in zip(
        rows.tolist(), columns.tolist(), numpy.ravel(matrix[rows, columns]).tolist()
    ):
        incoming[row][labels[column]] = weight
    return {
        name: Neuron(bias, sources, hidden=name in hidden, held=name in held)
        for name, bias, sources in zip(labels, offsets.tolist(), incoming)
    }
