"""The distribution of the first state: a mixture of distributions under which the neurons are independent."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import lcm
from typing import Any

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.networks.base import Value

Chances = Sequence[Fraction]  # of each of a neuron's values
Mixture = list[tuple[Fraction, list[Chances]]]


def read_initial(given: Any, names: Sequence[str], values: Sequence[tuple[Value, ...]]) -> Mixture:
    """`given` maps neurons to the probability of their higher value, or lists `probability` and `neurons`."""
    parts = [{"probability": 1, "neurons": given}] if isinstance(given, Mapping) else given
    if not isinstance(parts, list) or not all(
        isinstance(part, Mapping)
        and part.keys() == {"probability", "neurons"}
        and isinstance(part["neurons"], Mapping)
        for part in parts
    ):
        remedy = "write { x = 0.3 }, or [{ probability = 0.5, neurons = { x = 1, y = 0 } }, ...]"
        raise InputError("`initial` is not a distribution", remedy)
    mixture = []
    for weight, part in zip(_distribution([part["probability"] for part in parts], "its parts"), parts):
        for name in sorted(set(part["neurons"]).difference(names), key=str):
            raise InputError(f"`initial` names the unknown neuron {name!r}", suggest(str(name), names))
        mixture.append(
            (
                weight,
                [_chances(name, len(own), part["neurons"].get(name)) for name, own in zip(names, values)],
            )
        )
    return mixture


def _chances(name: str, count: int, given: Any) -> Chances:
    if given is None:
        return [Fraction(1, count)] * count
    listed = given if isinstance(given, list | tuple) else [1 - exact(given), given]
    if len(listed) != count:
        raise InputError(
            f"the neuron {name!r} has {count} values", "in `initial`, list a probability for each"
        )
    return _distribution(listed, repr(name))


def _distribution(given: Sequence[Any], what: str) -> list[Fraction]:
    chances = list(map(exact, given))
    if sum(chances) != 1 or min(chances) < 0:
        raise InputError(
            f"`initial` has no distribution over {what}", "give probabilities from 0 to 1 that add up to 1"
        )
    return chances


def masses(mixture: Mixture, members: Sequence[int]) -> tuple[Any, int]:
    """An array of numerators, and their denominator, by the bits of these neurons; see `FiniteDynamics`."""
    import numpy

    scales = [
        lcm(*[chance.denominator for _, own in mixture for chance in own[member]]) for member in members
    ]
    denominator = shares = lcm(*[weight.denominator for weight, _ in mixture])
    for scale in scales:
        denominator *= scale
    kind = numpy.int64 if denominator < 2**40 else object
    total: Any = 0
    for weight, chances in mixture:
        mass = numpy.array([int(weight * shares)], kind)
        for member, scale in zip(members, scales):
            own = numpy.zeros(1 << len(chances[member]) - 1, kind)
            for level, chance in enumerate(chances[member]):
                own[(1 << level) - 1] = int(chance * scale)
            mass = numpy.multiply.outer(own, mass).ravel()
        total = total + mass
    return total, denominator


def mass_by(keys: Any, mass: Any) -> dict[int, int]:
    """The total of each key that has any."""
    import numpy

    distinct, numbers = numpy.unique(keys, return_inverse=True)
    totals = numpy.zeros(len(distinct), mass.dtype)
    numpy.add.at(totals, numbers, mass)
    return {key: total for key, total in zip(distinct.tolist(), totals.tolist()) if total}
