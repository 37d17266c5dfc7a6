"""Fid_prob of a deterministic network: the share of good states on each cycle, weighted by the mass that enters it.

The cycles are those of N, which is t_c updates.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from math import gcd
from typing import Any

from nesyformal.claims.stochastic.initial import Chances, mass_by, masses
from nesyformal.claims.stochastic.measurement import Measurement
from nesyformal.errors import confirm

MAX_LISTED_BITS = 22


def by_table(measured: Measurement) -> Fraction:
    import numpy

    confirm(len(measured.bits) <= MAX_LISTED_BITS, "the network has too many states to list")
    update = power = measured.table(measured.nexts)
    for digit in f"{measured.system.network.steps:b}"[1:]:
        power = update[power[power]] if digit == "1" else power[power]
    lowest = numpy.arange(len(power), dtype=numpy.int32)
    for _ in measured.bits:
        lowest, power = numpy.minimum(lowest, lowest[power]), power[power]
    cycle = lowest[power]  # each named by its lowest state
    periodic = numpy.unique(power)
    lengths = numpy.bincount(cycle[periodic], minlength=len(power))
    good = numpy.bincount(cycle[periodic[measured.is_good[periodic] == 1]], minlength=len(power))
    mass, denominator = masses(measured.initial, measured.members)
    shares = mass_by(lengths[cycle], mass * good[cycle].astype(mass.dtype))
    return sum((Fraction(share, length) for length, share in shares.items()), Fraction(0)) / denominator


def first_state(measured: Measurement) -> list[int]:
    """The state that independent inputs spell: a neuron's k-th input lifts it from its k-th value."""
    system, circuit = measured.system, measured.circuit
    state = list(system.bits)
    for start, end in system.spans:
        state[start:end] = accumulate(state[start:end], lambda below, bit: circuit.all_of((below, bit)))
    return state


def unsettled(measured: Measurement, depth: int, period: int) -> int:
    """True for first states whose run has not entered, after `depth` updates, a cycle whose length divides `period`."""
    system = measured.system
    early = system.after(measured.bits, depth)
    return -system.at([measured.circuit.equal(early, system.after(early, period))], first_state(measured))[0]


def good_in_turn(measured: Measurement, depth: int, period: int) -> list[int]:
    """At each place on the cycle where a multiple of t_c updates can end."""
    system = measured.system
    stride = gcd(period, system.network.steps)
    goods = system.after([measured.good], depth + -depth % stride)
    while len(goods) < period // stride:
        goods += system.after(goods[-1:], stride)
    return system.at(goods, first_state(measured))


def by_counting(measured: Measurement, argument: Mapping[str, Any]) -> Fraction:
    from nesyformal.compilation.checking import confirmed
    from nesyformal.compilation.exact import weighted_counts

    depth, period = argument["depth"], argument["period"]
    confirm(depth >= 0 and period >= 1, "the period is malformed")
    measured.context.impossible(unsettled(measured, depth, period))
    goods = good_in_turn(measured, depth, period)
    flat = confirmed(measured.context, argument["circuit"], goods, measured.bits)
    total = Fraction(0)
    for weight, chances in measured.initial:
        lifts = [lift for member in measured.members for lift in _lifts(chances[member])]
        total += weight * sum(weighted_counts(flat, lifts)) / len(goods)
    return total


def _lifts(chances: Chances) -> Sequence[Fraction]:
    """The probability of being above each value, given at least that value."""
    tails = list(accumulate(reversed(chances)))[::-1]
    return [above / (at_least or 1) for at_least, above in pairwise(tails)]
