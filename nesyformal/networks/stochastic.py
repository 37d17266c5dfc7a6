"""Two-valued networks whose next state is drawn at random (Section 3.2), asynchronous ones among them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import lcm, log, log1p, tanh
from random import Random
from typing import Any

from nesyformal.circuit import TRUE, Circuit, at_least
from nesyformal.errors import InputError, suggest
from nesyformal.exact import Number, exact, simplest, spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.networks.base import BINARY, State, Value
from nesyformal.networks.network import neurons_from_arrays
from nesyformal.networks.neuron import Neuron, NeuronNetwork

Bits = tuple[int, ...]

ACTIVATIONS = ("step", "bernoulli", "logistic")
TIES = {
    "fire": "a neuron whose sum is 0 fires",
    "rest": "a neuron whose sum is 0 does not fire",
    "keep": "a neuron whose sum is 0 keeps its value",
    "random": "a neuron whose sum is 0 tosses a coin",
}

# With the sum as an integer: the share of the neuron's own bit, and the bounds within which it may fire and rest.
_STEP_RULES = {"fire": (0, 0, -1), "rest": (0, 1, 0), "keep": (1, 1, 0), "random": (0, 0, 0)}
_MAX_EXACT_ODDS_BITS = 4096


@dataclass(frozen=True)
class Unit:
    """A neuron over bits, 1 for the higher of two values. Its sum is (bias + weights · sources) / scale."""

    activation: str
    terms: Sequence[tuple[int, int | Formula]]  # a weight, and a neuron's position or a formula over neurons
    bias: int
    scale: int
    reads: Sequence[int]
    own: int = 0
    fires_from: int = 0
    rests_up_to: int = 0


class StochasticNetwork(NeuronNetwork):
    """All neurons update at once or, if `asynchronous`, one that is picked uniformly at random.

    A neuron with the sum s fires when s > 0 ("step"; `ties` says what it does at 0), with probability s
    clipped to [0, 1] ("bernoulli"), or with the odds base^(s / temperature) ("logistic"; the default base is e).
    A weight may come from a formula over neurons, which counts as 1 when it holds.
    """

    def __init__(
        self,
        neurons: Mapping[str, Neuron],
        *,
        asynchronous: bool = False,
        ties: str = "fire",
        temperature: Number = 1,
        base: Number | None = None,
    ):
        if not isinstance(ties, str) or ties not in TIES:
            raise InputError(f"unknown rule for ties {ties!r}", suggest(str(ties), TIES))
        self.asynchronous, self.ties = asynchronous, ties
        self.temperature = exact(temperature)
        self.base = None if base is None or base == "e" else exact(base)
        if self.temperature <= 0:
            raise InputError(f"temperature is {temperature}", "give a positive number, or use step neurons")
        if self.base is not None and not Fraction(1001, 1000) <= self.base <= 10**100:
            raise InputError(f"base is {base}", 'give a number from 1.001 to 1e100, or "e"')
        super().__init__(neurons)
        self.values = self._for_each_neuron(_two_values)
        self.units = self._for_each_neuron(self._unit)

    @classmethod
    def from_arrays(
        cls,
        weights: Any,
        biases: Any,
        names: Sequence[str] | None = None,
        *,
        activation: str = "step",
        values: Sequence[Number] | None = None,
        hidden: Collection[str] = (),
        held: Collection[str] = (),
        **options: Any,
    ) -> "StochasticNetwork":
        """`weights[i, j]` leads from neuron j into neuron i. `options` are those of the class."""
        neurons = neurons_from_arrays(weights, biases, names, hidden, held)
        for neuron in neurons.values():
            neuron.activation, neuron.values = "step" if neuron.held else activation, values
        return cls(neurons, **options)

    def _unit(self, _name: str, neuron: Neuron) -> Unit:
        if neuron.activation not in ACTIVATIONS:
            cause = f"unknown activation {neuron.activation!r} for this type of network"
            raise InputError(cause, suggest(neuron.activation, ACTIVATIONS))
        if neuron.held or neuron.formula is not None:
            both = neuron.held and neuron.formula is not None
            if neuron.weights or simplest(neuron.bias) or neuron.activation != "step" or both:
                what = "keeps its initial value" if neuron.held else "follows its formula"
                raise InputError(
                    f"it {what}, so its other inputs would be ignored", "remove one or the other"
                )
            if neuron.formula is None:
                return Unit("held", (), 0, 1, (), *_STEP_RULES["keep"])
        weights = neuron.weights if neuron.formula is None else {str(neuron.formula): 2}
        bias = exact(neuron.bias if neuron.formula is None else -1)
        terms: list[tuple[Fraction, int | Formula]] = []
        reads: set[int] = set()
        for source, given in weights.items():
            weight = exact(given)
            if source in self.index and neuron.formula is None:
                low, high = self.values[self.index[source]]
                bias += weight * low
                terms.append((weight * (high - low), self.index[source]))
                reads.update([self.index[source]] if weight else ())
            else:
                terms.append((weight, formula := self._formula(source, neuron.formula is None)))
                reads.update(map(self.index.__getitem__, formula.atoms))
        scale = lcm(bias.denominator, *[weight.denominator for weight, _ in terms])
        whole = [(int(weight * scale), source) for weight, source in terms if weight]
        rule = _STEP_RULES[self.ties] if neuron.activation == "step" else (0, 1, scale - 1)
        return Unit(neuron.activation, whole, int(bias * scale), scale, sorted(reads), *rule)

    def _formula(self, source: str, is_weighted: bool) -> Formula:
        """A weight's source that is no formula over neurons is taken for a misspelt name."""
        try:
            formula = parse_formula(source, signed_atoms=True)
        except InputError:
            if not is_weighted:
                raise
            formula = Formula.atom(source)
        for name in formula.atoms or [source] * is_weighted:
            if name not in self.index:
                what = "a weight comes from" if is_weighted else "its formula names"
                raise InputError(f"{what} the unknown neuron {name!r}", suggest(name, self.index))
        return formula

    def total(self, position: int, bits: Any) -> Any:
        """A neuron's scaled sum with its own share; elementwise when `bits` holds arrays by position."""
        unit = self.units[position]
        total = unit.bias + unit.own * bits[position]
        for weight, source in unit.terms:
            bit = (
                bits[source] if isinstance(source, int) else source.value(lambda name: bits[self.index[name]])
            )
            total = total + weight * bit
        return total

    def outcomes(self, position: int, total: Any) -> tuple[Any, Any]:
        """Whether an update may leave the neuron at rest, and firing."""
        unit = self.units[position]
        always = unit.activation == "logistic"
        return always | (total <= unit.rests_up_to), always | (total >= unit.fires_from)

    def outcome_literals(self, circuit: Circuit, position: int, bits: Sequence[int]) -> tuple[int, int]:
        """The same as gates."""
        unit = self.units[position]
        if unit.activation == "logistic":
            return TRUE, TRUE
        named = {self.names[source]: bits[source] for source in unit.reads}
        terms = [(unit.own, bits[position])] + [
            (weight, bits[source] if isinstance(source, int) else source.literal(circuit, named))
            for weight, source in unit.terms
        ]
        above = at_least(circuit, terms, unit.rests_up_to + 1 - unit.bias)
        certain = unit.fires_from == unit.rests_up_to + 1
        return -above, above if certain else at_least(circuit, terms, unit.fires_from - unit.bias)

    def chance(self, position: int, total: int) -> Fraction | None:
        """The probability that an update leaves the neuron firing, unless it is irrational."""
        unit = self.units[position]
        may_rest, may_fire = self.outcomes(position, total)
        if not (may_rest and may_fire):
            return Fraction(may_fire)
        if unit.activation != "logistic":
            return Fraction(total, unit.scale) if unit.activation == "bernoulli" else Fraction(1, 2)
        odds = self.odds(Fraction(total, unit.scale))
        return None if odds is None else odds / (1 + odds)

    def odds(self, amount: int | Fraction) -> Fraction | None:
        """base^(amount / temperature), where that is a fraction of moderate length."""
        power = amount / self.temperature
        if self.base is None or power.denominator != 1:
            return None if power else Fraction(1)
        short = abs(power) * self.base.numerator.bit_length() <= _MAX_EXACT_ODDS_BITS
        return self.base ** int(power) if short else None

    def log_odds(self, scale: int) -> Fraction:
        """The natural logarithm of `odds(1 / scale)`, as accurate as a float."""
        return Fraction(log1p(self.base - 1) if self.base else 1) / (scale * self.temperature)

    def choices(self, position: int, bits: Sequence[int]) -> list[int]:
        """The bits that an update may leave the neuron with."""
        outcomes = self.outcomes(position, self.total(position, bits))
        return [bit for bit, possible in enumerate(outcomes) if possible]

    def successors(self, bits: Bits, among: Collection[int] | None = None) -> Iterator[Bits]:
        """The states that one update gives with a positive probability, if only the neurons `among` take part."""
        positions = range(len(bits)) if among is None else among
        if self.asynchronous:
            return ((*bits[:at], bit, *bits[at + 1 :]) for at in positions for bit in self.choices(at, bits))
        return product(*[self.choices(at, bits) if at in positions else [bit] for at, bit in enumerate(bits)])

    def sample(self, state: Sequence[Value], random: Random) -> State:
        """The state after one update."""
        bits = [int(value == values[1]) for value, values in zip(state, self.values, strict=True)]
        following = list(state)
        for position in [random.randrange(len(bits))] if self.asynchronous else range(len(bits)):
            total = self.total(position, bits)
            chance: Fraction | float | None = self.chance(position, total)
            if chance is None:
                power = max(-(10**9), min(total / (self.units[position].scale * self.temperature), 10**9))
                chance = (1 + tanh(power * (log(self.base) if self.base else 1) / 2)) / 2
            following[position] = self.values[position][random.random() < chance]
        return tuple(following)

    def named(self, state: Sequence[Value]) -> dict[str, Value]:
        return dict(zip(self.names, state, strict=True))

    def assumptions(self) -> list[str]:
        schedule = ["one neuron updates at a time, picked at random"] if self.asynchronous else []
        steps = any(
            neuron.activation == "step" and neuron.formula is None and not neuron.held
            for neuron in self.neurons.values()
        )
        return schedule + ([TIES[self.ties]] if steps else [])

    def to_table(self) -> dict[str, Any]:
        table: dict[str, Any] = {
            "type": "asynchronous" if self.asynchronous else "stochastic",
            "ties": self.ties,
        }
        if self.temperature != 1:
            table["temperature"] = spelled(self.temperature)
        if self.base is not None:
            table["base"] = spelled(self.base)
        return table | {"neurons": {name: neuron.to_table() for name, neuron in self.neurons.items()}}


def _two_values(_name: str, neuron: Neuron) -> tuple[Value, ...]:
    values = BINARY if neuron.values is None else tuple(map(simplest, neuron.values))
    if len(values) != 2 or values[0] >= values[1]:
        raise InputError(
            "in this type of network it has two values, the lower first", "write, say, values = [-1, 1]"
        )
    return values
