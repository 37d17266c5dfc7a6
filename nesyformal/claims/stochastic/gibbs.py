"""Fid_prob of a Boltzmann machine or Markov logic network, from its Gibbs distribution, however slowly it mixes.

Asynchronous logistic neurons with an energy E satisfy detailed balance, so for each setting of the held neurons
the limiting distribution is proportional to base^(−E / temperature).
"""

from collections.abc import Mapping
from decimal import Decimal, localcontext
from fractions import Fraction
from math import lcm
from typing import Any

from nesyformal.claims.stochastic.initial import mass_by, masses
from nesyformal.claims.stochastic.measurement import Interval, Measurement
from nesyformal.errors import Undecided, confirm
from nesyformal.logic.polynomial import in_order
from nesyformal.networks.hopfield import energy, is_hopfield
from nesyformal.networks.stochastic import StochasticNetwork

MAX_LISTED_NEURONS = 22
_MAX_EXACT_LEVELS = 200_000
# Covers exp to 2^−44 of its value, the rounding of its argument, and pairwise sums.
_ERROR = Fraction(1, 2**38)
_MAX_EXPONENT = 5_000


def is_gibbs(network: Any) -> bool:
    return (
        isinstance(network, StochasticNetwork)
        and network.asynchronous
        and all(unit.activation in ("logistic", "held") for unit in network.units)
        and is_hopfield(network)
    )


def _terms(measured: Measurement) -> list[tuple[list[int], Fraction]]:
    """The energy of the members: each term's bits, by their place among the members, and its coefficient."""
    network = measured.network
    confirm(is_gibbs(network), "the network has no Gibbs distribution")
    assert isinstance(network, StochasticNetwork)
    place = {network.names[member]: k for k, member in enumerate(measured.members)}
    return [
        (sorted(place[name] for name, _ in cube), Fraction(size))
        for cube, size in in_order(energy(network))
        if all(name in place for name, _ in cube)
    ]


def by_table(measured: Measurement) -> Interval:
    import numpy

    network, terms, count = measured.network, _terms(measured), len(measured.members)
    assert isinstance(network, StochasticNetwork)
    confirm(count <= MAX_LISTED_NEURONS, "the network has too many states to list")
    scale = lcm(*[size.denominator for _, size in terms])
    small = sum(abs(size) for _, size in terms) * scale < 2**60
    energies: Any = numpy.zeros(1 << count, numpy.int64 if small else object)
    for places, size in terms:
        energies[sum(1 << k for k in places)] = int(size * scale)
    for k in range(count):
        pairs = energies.reshape(-1, 2, 1 << k)
        pairs[:, 1] += pairs[:, 0]

    # From here on, a row for each setting of the held neurons.
    held = [
        count - 1 - k for k, member in enumerate(measured.members) if network.names[member] in network.held
    ]
    axes = [*held, *(axis for axis in range(count) if axis not in held)]
    mass, denominator = masses(measured.initial, measured.members)
    energies, good, mass = (
        array.reshape([2] * count).transpose(axes).reshape(1 << len(held), -1)
        for array in (energies, measured.is_good, mass)
    )
    mass = mass.sum(axis=1)
    energies, good, mass = energies[mass > 0], good[mass > 0], mass[mass > 0]
    if (good == good[:, :1]).all():
        return (Fraction(int((mass * good[:, 0]).sum()), denominator),) * 2
    levels, numbers = numpy.unique(energies - energies.min(axis=1, keepdims=True), return_inverse=True)
    numbers = numbers.reshape(energies.shape)
    rational = all(network.odds(size) is not None for _, size in terms)
    if rational and len(levels) * len(mass) <= _MAX_EXACT_LEVELS:
        odds: list[Any] = [network.odds(Fraction(-int(level), scale)) for level in levels]
        if None not in odds:
            value = sum(
                int(share) * _weighed(odds, row[fine == 1]) / _weighed(odds, row)
                for share, row, fine in zip(mass, numbers, good)
            )
            return (Fraction(value) / denominator,) * 2
    rate = network.log_odds(scale)
    if small and 1e-100 < rate < 1e100:
        exponents = levels * float(rate)
    else:
        exponents = numpy.array([int(level) * rate for level in levels]).clip(0, 800).astype(float)
    weights = numpy.exp(-exponents)[numbers]
    shares = (mass / denominator).astype(float)
    value = Fraction(float((shares * (weights * good).sum(axis=1) / weights.sum(axis=1)).sum()))
    return value - _ERROR, value + _ERROR


def _weighed(odds: list[Fraction], numbers: Any) -> Fraction:
    import numpy

    counts = mass_by(numbers, numpy.ones(len(numbers), numpy.int64))
    return sum((odds[number] * count for number, count in counts.items()), Fraction(0))


def weighted_formula(measured: Measurement) -> tuple[list[int], list[int], list[Fraction]]:
    """Roots for the good and the bad states, their inputs, and the energy that each input adds when true."""
    circuit, network = measured.circuit, measured.network
    assert isinstance(network, StochasticNetwork)
    if any(network.names[member] in network.held for member in measured.members):
        raise Undecided(
            f"with held neurons, a Gibbs distribution is limited to {MAX_LISTED_NEURONS}; try fewer"
        )
    inputs, sizes, definitions = list(measured.bits), [Fraction(0)] * len(measured.bits), []
    for places, size in _terms(measured):
        if len(places) == 1:
            sizes[places[0]] = size
        else:
            inputs.append(circuit.input(f"term {len(inputs)}"))
            sizes.append(size)
            definitions.append(-circuit.differ(inputs[-1], circuit.all_of([inputs[k] for k in places])))
    return [circuit.all_of([*definitions, sign * measured.good]) for sign in (1, -1)], inputs, sizes


def by_counting(measured: Measurement, argument: Mapping[str, Any]) -> Interval:
    """Both weighted counts grow with each weight, so bounds on the weights give bounds on their ratio."""
    from nesyformal.compilation.checking import confirmed
    from nesyformal.compilation.exact import weighted_counts

    assert isinstance(measured.network, StochasticNetwork)
    roots, inputs, sizes = weighted_formula(measured)
    flat = confirmed(measured.context, argument["circuit"], roots, inputs)
    bounds = [_odds(measured.network, -size) for size in sizes]
    good, bad = weighted_counts(flat, [(low, 1) for low, _ in bounds])
    slack = Fraction(1)
    for low, high in bounds:
        slack *= high / low
    return good / (good + bad * slack), good * slack / (good * slack + bad)


def _odds(network: StochasticNetwork, amount: Fraction) -> Interval:
    if (exact := network.odds(amount)) is not None:
        return exact, exact
    with localcontext(prec=1300):
        power = amount / network.temperature
        base = network.base and Decimal(network.base.numerator) / network.base.denominator
    with localcontext(prec=40):  # whose exp and ln are correctly rounded
        exponent = Decimal(power.numerator) / power.denominator * (base.ln() if base else 1)
        if abs(exponent) > _MAX_EXPONENT:
            raise Undecided("a weight is too large for the temperature; try a higher temperature")
        estimate = exponent.exp()
    with localcontext(prec=18):
        return Fraction((+estimate).next_minus()), Fraction((+estimate).next_plus())
