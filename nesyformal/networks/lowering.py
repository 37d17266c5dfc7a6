"""Turns a network's update into gates, checking the simplifier's witnesses on the way.

A witness "c/k" says that a threshold unit is true exactly when at least c of its k heaviest inputs pull it
up, whatever the lighter ones do. Two inequalities check it, and the noise in the weights is then gone.
The witness "-" claims nothing, and a plain AND or OR of all the inputs, marked ".", needs none.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import lcm
from typing import TYPE_CHECKING

from nesyformal.circuit import Circuit, at_least
from nesyformal.clock import check_time
from nesyformal.errors import Undecided, confirm
from nesyformal.logic.formula import Formula
from nesyformal.networks.base import BINARY, Value

if TYPE_CHECKING:
    from nesyformal.networks.network import Network

MAX_GATES = 10_000_000

# Positions of bits, their weights, and a bias: true when the sum is at least zero.
Inequality = tuple[Sequence[int], Sequence[int], int]


def first_bits(values: Sequence[tuple[Value, ...]]) -> list[int]:
    """Where each neuron's bits start, and lastly the number of bits."""
    return list(accumulate([len(own) - 1 for own in values], initial=0))


def bit_definitions(network: "Network") -> Iterator[Inequality | Formula | None]:
    """What sets each bit of the next state; None where it is held."""
    binary = all(values == BINARY for values in network.values)
    first = first_bits(network.values)
    for unit, linear, values in zip(network.units, network.linear, network.values):
        if unit is None or isinstance(unit, Formula):
            yield from [unit] * (len(values) - 1)
        elif binary and not linear:
            yield unit[:3]
        else:
            positions: list[int] = []
            weights: list[Value] = []
            bias: Value = unit.bias
            for source, weight in zip(unit.sources, unit.weights):
                bias += weight * network.values[source][0]
                positions += range(first[source], first[source + 1])
                weights += [weight * (upper - lower) for lower, upper in pairwise(network.values[source])]
            for level in values[1:] if linear else (0,):
                numbers = [*weights, bias - level * unit.scale]
                scale = lcm(*[number.denominator for number in numbers])
                *whole, offset = [int(number * scale) for number in numbers]
                yield positions, whole, offset


def next_bits(network: "Network", circuit: Circuit, bits: Sequence[int], shapes: str) -> list[int]:
    witnesses = shapes.split()
    confirm(len(witnesses) == len(bits), "there is not one gate witness for each bit")
    counts = {text: tuple(map(int, text.split("/"))) for text in set(witnesses) - {"-", "."}}
    named: dict[str, int] = {}
    following = []
    units = zip(network.bit_definitions, network.plain_counts, witnesses, bits, strict=True)
    for definition, plain, witness, own in units:
        if definition is None:
            following.append(own)
        elif isinstance(definition, Formula):
            named = named or dict(zip(network.names, map([*bits, 0].__getitem__, first_bits(network.values))))
            following.append(definition.literal(circuit, named))
        elif plain:
            sign = -1 if plain == 1 else 1  # an OR is the negated AND of its negated inputs
            pulls = [bits[at] if weight * sign > 0 else -bits[at] for at, weight in zip(*definition[:2])]
            following.append(sign * circuit.all_of(pulls))
        elif witness == "-":
            check_time("turning neurons into gates")
            if len(circuit.operands) > MAX_GATES:
                raise Undecided(f"the neurons need over {MAX_GATES:,} gates; prune the smallest weights")
            positions, weights, bias = definition
            following.append(at_least(circuit, zip(weights, map(bits.__getitem__, positions)), -bias))
        else:
            following.append(_counting_gate(circuit, bits, definition, *counts[witness]))
    return following


def magnitudes(weights: Sequence[int], bias: int) -> tuple[list[int], int]:
    """The weights' sizes, heaviest first, and how much of them must pull up for the unit to fire."""
    sizes = sorted(map(abs, weights), reverse=True)
    return sizes, (sum(sizes) - sum(weights)) // 2 - bias


def counts_exactly(sizes: list[int], need: int, count: int, heavy: int) -> bool:
    """The weakest `count` of the heavy inputs reach `need`; one fewer and all the light ones do not."""
    enough = count > heavy or sum(sizes[heavy - count : heavy]) >= need
    return enough and (count == 0 or sum(sizes[: count - 1]) + sum(sizes[heavy:]) < need)


def plain_count(weights: Sequence[int], bias: int) -> int:
    """How many inputs must pull up if that is any one of them, or all; otherwise 0. Nearly all units are such."""
    sizes = [*map(abs, weights)]
    total, lightest = sum(sizes), min(sizes) if sizes else 0
    need = (total - sum(weights)) // 2 - bias
    return 1 if 0 < need <= lightest else len(sizes) if 0 <= total - need < lightest else 0


def _counting_gate(circuit: Circuit, bits: Sequence[int], unit: Inequality, count: int, heavy: int) -> int:
    positions, weights, bias = unit
    sizes, need = magnitudes(weights, bias)
    cutoff = sizes[heavy - 1] if 0 < heavy <= len(sizes) else None
    pulls = [
        bits[position] if weight > 0 else -bits[position]
        for position, weight in zip(positions, weights)
        if cutoff is not None and abs(weight) >= cutoff
    ]
    confirm(
        count >= 0 and len(pulls) == heavy and counts_exactly(sizes, need, count, heavy),
        "a gate witness is false",
    )
    if count == heavy:
        return circuit.all_of(pulls)
    return circuit.any_of(pulls) if count == 1 else at_least(circuit, [(1, pull) for pull in pulls], count)
