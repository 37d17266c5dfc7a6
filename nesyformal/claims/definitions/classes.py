"""Every knowledge base of a language, and every network of a class, over a few atoms.

An interpretation or state is a number whose bit k is the k-th atom or neuron. A set of them is a bit mask.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import permutations, product
from math import factorial, prod
from typing import Any

import numpy as np

from nesyformal.clock import check_time
from nesyformal.errors import InputError, suggest
from nesyformal.exact import simplest
from nesyformal.networks.base import Value
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron

LANGUAGES = ("propositional", "normal", "definite", "acyclic-definite")
SHAPES = ("recurrent", "feed-forward")
ATOMS = "abc"
MAX_NEURONS = 5
MAX_UNITS = 20_000  # weight vectors for one neuron
MAX_NETWORKS = 30_000_000
_CHUNK = 2**16

Unit = tuple[dict[int, Value], Value]  # weights by source, and a bias


def members(mask: int) -> list[int]:
    return [number for number in range(mask.bit_length()) if mask >> number & 1]


def knowledge_bases(language: str, atoms: int) -> dict[int, str]:
    """For each set of models that the language can have, a knowledge base that has it."""
    names, rows = ATOMS[:atoms], range(2**atoms)

    def literals(row: int, negation: str | None) -> list[str]:
        signs = ["" if row >> k & 1 else negation for k in range(atoms)]
        return [sign + name for sign, name in zip(signs, names) if sign is not None]

    def rule(head: str, row: int, negation: str | None) -> str:
        return f"{head} :- {', '.join(literals(row, negation))}.".replace(" :- .", ".")

    if language == "acyclic-definite":
        return {1 << row: " ".join(f"{name}." for name in literals(row, None)) for row in rows}
    found: dict[int, str] = {}
    if language == "definite":
        monotone = [
            mask
            for mask in range(2 ** len(rows))
            if all(mask >> (m | r) & 1 for m in members(mask) for r in rows)
        ]
        for tables in product(monotone, repeat=atoms):
            fixed = sum(
                1 << r for r in rows if all((table >> r ^ r >> k) & 1 == 0 for k, table in enumerate(tables))
            )
            if fixed not in found:
                found[fixed] = " ".join(
                    rule(head, row, None)
                    for head, table in zip(names, tables)
                    for row in members(table)
                    if not any(other != row and other | row == row for other in members(table))
                )
        return found
    for mask in range(2 ** len(rows)):
        if language == "propositional":
            found[mask] = (
                " | ".join(f"({' & '.join(literals(row, '~'))})" for row in members(mask)) or "a & ~a"
            )
        else:  # T_P keeps each model, and flips the first atom of anything else
            images = [row if mask >> row & 1 else row ^ 1 for row in rows]
            found[mask] = " ".join(
                rule(head, row, "not ") for row in rows for head in literals(images[row], None)
            )
    return found


class NetworkClass:
    """Synchronous binary step units, with each weight and bias from a list. Without `biases`, any will do."""

    def __init__(self, options: Mapping[str, Any], atoms: int):
        self.hidden, self.shape = options.get("hidden", 0), options.get("shape", "recurrent")
        if type(atoms) is not int or not 1 <= atoms <= len(ATOMS):
            raise InputError(
                f"the claim is about {atoms} atoms", f"classes are compared on 1 to {len(ATOMS)}"
            )
        if type(self.hidden) is not int or not 0 <= self.hidden <= MAX_NEURONS - atoms:
            raise InputError(
                f"hidden is {self.hidden}", f"give a whole number from 0 to {MAX_NEURONS - atoms}"
            )
        if self.shape not in SHAPES:
            raise InputError(f"unknown shape {self.shape!r}", suggest(str(self.shape), SHAPES))
        self.atoms, self.size = atoms, atoms + self.hidden
        self.weights = _numbers("weights", options.get("weights", [0, 1, -1, 2, -2]))
        self.biases = _numbers("biases", options["biases"]) if "biases" in options else None
        recurrent = self.shape == "recurrent"
        fan_ins = [self.size] * self.size if recurrent else range(self.size)
        if len(self.weights) ** max(fan_ins) > MAX_UNITS:
            raise InputError(
                "a neuron has too many choices of weights", "list fewer weights, or use fewer neurons"
            )
        counts = {fan_in: len(self._units(range(fan_in))) for fan_in in set(fan_ins)}
        self.count = prod(map(counts.__getitem__, fan_ins)) * (1 if recurrent else factorial(self.size))
        if self.count > MAX_NETWORKS:
            cause = f"the class has {self.count:,} networks, over the limit of {MAX_NETWORKS:,}"
            raise InputError(cause, "list fewer weights or biases, or use fewer neurons")

    def __str__(self) -> str:
        biases = "any biases" if self.biases is None else f"biases in {{{', '.join(map(str, self.biases))}}}"
        weights = ", ".join(map(str, sorted(self.weights)))
        hidden = "1 hidden neuron" if self.hidden == 1 else f"{self.hidden} hidden neurons"
        return f"{self.shape} networks with {hidden}, weights in {{{weights}}} and {biases}"

    def _units(self, sources: Sequence[int]) -> dict[tuple[bool, ...], Unit]:
        """One unit for each truth table over the states."""
        units: dict[tuple[bool, ...], Unit] = {}
        for weights in product(self.weights, repeat=len(sources)):
            sums: list[Value] = [0]
            by_source = dict(zip(sources, weights))
            for neuron in range(self.size):
                sums += [total + by_source.get(neuron, 0) for total in sums]
            for bias in self.biases or [-total for total in sorted({*sums, max(sums) + 1})]:
                units.setdefault(tuple([total >= -bias for total in sums]), (by_source, bias))
        return units

    def _wirings(self) -> Iterator[list[Sequence[int]]]:
        if self.shape == "recurrent":
            yield [range(self.size)] * self.size
        else:
            for order in permutations(range(self.size)):
                yield [sorted(order[: order.index(neuron)]) for neuron in range(self.size)]

    def limit_sets(self) -> dict[int, Network]:
        """For each set of visible limit states that occurs, a network that has it."""
        found: dict[int, Network] = {}
        choices: dict[tuple[int, ...], Any] = {}
        names = [*ATOMS[: self.atoms], *(f"h{k + 1}" for k in range(self.hidden))]
        for wiring in self._wirings():
            choices |= {tuple(each): self._units(each) for each in wiring if tuple(each) not in choices}
            units = [choices[tuple(sources)] for sources in wiring]
            tables = [np.array(list(own), np.uint8) << neuron for neuron, own in enumerate(units)]
            total = prod(map(len, units))
            for start in range(0, total, _CHUNK):
                check_time("going through the networks of the class")
                picks = np.unravel_index(np.arange(start, min(start + _CHUNK, total)), list(map(len, units)))
                successors = np.bitwise_or.reduce([table[pick] for table, pick in zip(tables, picks)])
                for _ in range(self.size):  # the 2^size-th power of the update, whose image is X_inf
                    successors = np.take_along_axis(successors, successors, axis=1)
                masks = np.bitwise_or.reduce(1 << (successors & (2**self.atoms - 1)), axis=1)
                for mask, at in zip(*(part.tolist() for part in np.unique(masks, return_index=True))):
                    if mask not in found:
                        found[mask] = self._network(
                            names, [[*own.values()][p[at]] for own, p in zip(units, picks)]
                        )
        return found

    def _network(self, names: list[str], units: list[Unit]) -> Network:
        return Network(
            {
                name: Neuron(bias, {names[s]: w for s, w in weights.items() if w}, hidden=name not in ATOMS)
                for name, (weights, bias) in zip(names, units)
            }
        )


def _numbers(key: str, given: Any) -> list[int | Fraction]:
    if not isinstance(given, list | tuple) or not 0 < len(given) <= 100:
        raise InputError(f"{key} is not a list of 1 to 100 numbers", f"write, say, {key} = [-1, 0, 1]")
    return list(dict.fromkeys(map(simplest, given)))
