"""Reads real states, and boxes of them, as truth values."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from nesyformal.context import Context
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.errors import InputError, confirm
from nesyformal.exact import exact
from nesyformal.networks.base import Value
from nesyformal.networks.smooth import SQUASHING, SmoothNetwork, shown
from nesyformal.networks.smooth_exact import Box, Enclosures
from nesyformal.networks.smooth_signs import halves
from nesyformal.theory import Theory

Cube = dict[str, bool]  # an atom that it lacks may be true or false

_MAX_NAMED = 4


def network_of(theory: Theory) -> SmoothNetwork:
    assert isinstance(theory.network, SmoothNetwork)
    return theory.network


def enclosures_of(context: Context) -> Enclosures:
    return context.once("enclosures", lambda: Enclosures(network_of(context.theory)))


def start_of(context: Context, stored: Sequence[str]) -> Box:
    """A stored state, which must be one of the network's."""
    network, state = network_of(context.theory), [exact(value) for value in stored]
    confirm(
        len(state) == len(network.names) and all(map(network.contains, range(len(state)), state)),
        "a stored state is outside the state space",
    )
    return enclosures_of(context).point(state)


class Decoder:
    @staticmethod
    def of(context: Context) -> "Decoder":
        return context.once("decoder", lambda: Decoder(context.theory))

    def __init__(self, theory: Theory):
        if not isinstance(theory.reading, NeuronReading):
            raise InputError("each visible real neuron stands for one atom", "use the default encoding")
        self.reading = theory.reading
        self.network = network = network_of(theory)
        self.positions = [network.index[name] for name in network.visible]
        self.atoms = [self.reading.atom_of[name] for name in network.visible]
        self._known: dict[tuple[Any, ...], Value] = {}
        self.thresholds = list(map(self._threshold, self.positions))
        closed = theory.knowledge is not None and theory.knowledge.closed_world
        without_neuron = [atom for atom in self.reading.vocabulary if atom not in self.reading.neuron_of]
        self.always: Cube = dict.fromkeys(without_neuron if closed else (), False)

    def _threshold(self, position: int) -> Value:
        network, given = self.network, self.reading.threshold
        name, activation = network.names[position], network.activations[position]
        kind = (activation, network.ranges[position], name in network.declared)
        if kind in self._known:
            return self._known[kind]
        if network.band is not None and given is not None:
            false, true = halves(network, position)
            if not false[1] < given <= true[0]:
                cause = f"the threshold {shown(given)} cuts through the band of {name!r}"
                raise InputError(cause, "remove `threshold`: the band says what is true")
        if given is None and network.band is None and not (activation in (*SQUASHING, "step") or kind[2]):
            cause = f"the visible neuron {name!r} is {activation}, so its truth is unclear"
            raise InputError(cause, "set `threshold` under [encoding], or hide the neuron")
        self._known[kind] = Fraction(sum(network.ranges[position]), 2) if given is None else given
        return self._known[kind]

    def cube(self, box: Box, grid: int) -> Cube:
        """The truth values that every point of a box has. Its ends are in steps of 1 / `grid`."""
        cube = dict(self.always)
        for atom, position, cut in zip(self.atoms, self.positions, self.thresholds):
            low, high = (end * cut.denominator >= cut.numerator * grid for end in box[position])
            if low == high:
                cube[atom] = low
        return cube

    def is_whole(self, cube: Cube) -> bool:
        return len(cube) == len(self.atoms) + len(self.always)

    def assumptions(self) -> list[str]:
        network = self.network
        if network.band is not None:
            return state_space(network)
        cuts = _grouped(zip(map(shown, self.thresholds), network.visible))
        return [
            *state_space(network),
            "an atom is true from " + "; ".join(f"{cut} up ({who})" for cut, who in cuts),
        ]


def state_space(network: SmoothNetwork) -> list[str]:
    """What the theory says of the states that runs start in."""
    if network.band is None:
        return [
            f"{who} in {interval}"
            for interval, who in _grouped((_interval(ends), name) for name, ends in network.declared.items())
        ]
    real = [
        (kind, name)
        for kind, name in zip(zip(network.activations, network.ranges), network.names)
        if kind[0] != "step"
    ]
    sides = {kind: halves(network, network.index[name]) for kind, name in dict(real).items()}
    texts = {
        kind: f"{_interval(false)} (false) or {_interval(true)} (true)"
        for kind, (false, true) in sides.items()
    }
    groups = _grouped((texts[kind], name) for kind, name in real)
    if len(groups) == 1:
        groups = [(groups[0][0], "every real neuron")]
    return [f"the band {shown(network.band)}: runs start with {who} in {text}" for text, who in groups]


def _interval(ends: Sequence[Value]) -> str:
    return f"[{shown(ends[0])}, {shown(ends[1])}]"


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    groups: dict[str, list[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, []).append(name)
    return [
        (
            key,
            ", ".join(names[:_MAX_NAMED])
            + f" and {len(names) - _MAX_NAMED:,} more" * (len(names) > _MAX_NAMED),
        )
        for key, names in groups.items()
    ]
