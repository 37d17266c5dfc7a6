"""All graphs, or all strings, that a claim covers. One of them is a size and a list of digits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, product
from math import factorial, prod
from typing import Any, ClassVar, TypeVar

from nesyformal.circuit import TRUE, Circuit
from nesyformal.circuit.unary import Axis
from nesyformal.errors import InputError, confirm
from nesyformal.logic.structure import Structure
from nesyformal.networks.structured import StructuredNetwork
from nesyformal.theory import Claim

T = TypeVar("T")

Slot = tuple[str, tuple[int, ...]]  # what a digit tells, and of which elements

TOKEN, EDGE = "token", "edge"

_MAX_STRINGS = 2**20
_MAX_GRAPHS = 2**30  # up to renaming
_MAX_LISTED_NODES = 8


class Inputs(ABC):
    measure: ClassVar[str]  # as in max_nodes
    limit: ClassVar[int]
    options: ClassVar[tuple[str, ...]]

    def __init__(self, network: StructuredNetwork, claim: Claim):
        self.labels, self.one_hot = network.labels, network.one_hot
        for key in claim.options.keys() - {"formula", "output", *self.options}:
            raise InputError(f"{key} does not apply to {network.family}", f"use {', '.join(self.options)}")
        if f"max_{self.measure}" not in claim.options:
            cause = f"the claim {claim.name!r} sets no bound on the {network.family}"
            raise InputError(cause, f"add, say, max_{self.measure} = 6")
        largest = self._size(claim, "max", self.limit)
        self.sizes = range(self._size(claim, "min", largest), largest + 1)

    def _size(self, claim: Claim, end: str, limit: int) -> int:
        size = claim.options.get(f"{end}_{self.measure}", 1)
        if type(size) is not int or not 1 <= size <= limit:
            raise InputError(
                f"{end}_{self.measure} is {size!s:.60}", f"give a whole number from 1 to {limit:,}"
            )
        return size

    @abstractmethod
    def slots(self, size: int) -> list[Slot]: ...

    @abstractmethod
    def describe(self) -> str:
        """For `Result.bound`."""

    def canonical(self, circuit: Circuit, size: int) -> int:
        """True of some renaming of each input, among those that keep the first element first."""
        return TRUE

    def _span(self) -> str:
        return f"{self.sizes[0]} to {self.sizes[-1]}" if len(self.sizes) > 1 else str(self.sizes[0])

    def radices(self, size: int) -> list[int]:
        return [len(self.labels) if what == TOKEN else 2 for what, _ in self.slots(size)]

    def count(self, size: int) -> int:
        return prod(self.radices(size))

    def evaluations(self, size: int) -> int | None:
        """About how many inputs must be evaluated to cover them all; None if that is too many."""
        return count if (count := self.count(size)) <= _MAX_STRINGS else None

    def every(self, size: int) -> Iterator[tuple[int, ...]]:
        return product(*map(range, self.radices(size)))

    def axes(self, circuit: Circuit, size: int) -> list[Axis]:
        """Each digit in unary. Every assignment to the circuit's inputs spells a structure."""
        axes = []
        for (what, elements), radix in zip(self.slots(size), self.radices(size)):
            rungs = [TRUE]
            for level in range(1, radix):
                rungs.append(circuit.all_of((rungs[-1], circuit.input(f"{what} {elements} {level}"))))
            axes.append(tuple(rungs[1:]))
        return axes

    def arranged(
        self, size: int, digits: Sequence[Sequence[T]], absent: T
    ) -> tuple[list[list[T]], list[list[T]]]:
        """Each element's labels, and the adjacency matrix, from "it is 0", "it is 1", ... for each digit."""
        labels: list[list[T]] = [[] for _ in range(size)]
        edges = [[absent] * size for _ in range(size if isinstance(self, Graphs) else 0)]
        for (what, elements), cases in zip(self.slots(size), digits, strict=True):
            if what == EDGE:
                edges[elements[0]][elements[1]] = edges[elements[1]][elements[0]] = cases[1]
            else:
                labels[elements[0]] += cases if what == TOKEN else cases[1:]
        return labels, edges

    def named(self, labels: Sequence[Sequence[int]], edges: Sequence[Sequence[int]]) -> Structure:
        return Structure(len(labels), dict(zip(self.labels, zip(*labels))), edges)

    def structure(self, size: Any, digits: Any) -> Structure:
        """From an argument."""
        confirm(type(size) is int and size in self.sizes, "an input is outside the claim's bound")
        radices = self.radices(size)
        valid = all(type(digit) is int and 0 <= digit < radix for digit, radix in zip(digits, radices))
        confirm(valid and len(digits) == len(radices), "an input is malformed")
        cases = [[int(digit == value) for value in range(radix)] for digit, radix in zip(digits, radices)]
        return self.named(*self.arranged(size, cases, 0))


class Strings(Inputs):
    measure, limit, options = "length", 1024, ("max_length", "min_length")

    def slots(self, size: int) -> list[Slot]:
        return [(TOKEN, (place,)) for place in range(size)]

    def describe(self) -> str:
        return f"strings of length {self._span()} over {', '.join(self.labels)}"


class Graphs(Inputs):
    measure, limit, options = "nodes", 64, ("max_nodes", "min_nodes", "self_loops")

    def __init__(self, network: StructuredNetwork, claim: Claim):
        super().__init__(network, claim)
        self.self_loops = claim.options.get("self_loops", False)
        if type(self.self_loops) is not bool:
            raise InputError(f"self_loops is {self.self_loops!r:.60}", "it must be true or false")

    def slots(self, size: int) -> list[Slot]:
        pairs = (combinations_with_replacement if self.self_loops else combinations)(range(size), 2)
        edges: list[Slot] = [(EDGE, pair) for pair in pairs]
        kinds = [TOKEN] if self.one_hot else [f"label {number}" for number in range(len(self.labels))]
        labels: list[Slot] = [(kind, (node,)) for node in range(size) for kind in kinds]
        # The first node's edges lead, so that a canonical graph has its neighbours together.
        leading = size - 1 + self.self_loops
        return edges[:leading] + labels + edges[leading:]

    def evaluations(self, size: int) -> int | None:
        count = self.count(size) // factorial(size) + 1
        return count if count <= _MAX_GRAPHS and size + self.self_loops <= _MAX_LISTED_NODES else None

    def describe(self) -> str:
        loops = "with or without self-loops" if self.self_loops else "without self-loops"
        labels = (
            f"{'exactly one' if self.one_hot else 'any'} of the labels {', '.join(self.labels)} on each node"
        )
        nodes = "node" if self.sizes[-1] == 1 else "nodes"
        return f"undirected graphs of {self._span()} {nodes}, {loops}, with {labels if self.labels else 'no labels'}"

    def canonical(self, circuit: Circuit, size: int) -> int:
        """No swap of two nodes makes the digits lexicographically smaller, as none does for the least renaming."""
        axes = dict(zip(self.slots(size), self.axes(circuit, size)))
        conditions = []
        for node in range(1, size - 1):
            swap = {node: node + 1, node + 1: node}
            ordered = TRUE
            for (what, elements), axis in reversed(axes.items()):
                image = tuple(sorted([swap.get(element, element) for element in elements]))
                # A digit whose image comes earlier was compared there, and found equal.
                for own, other in reversed([*zip(axis, axes[what, image])] if image > elements else []):
                    smaller = circuit.all_of((-own, other))
                    ordered = circuit.any_of(
                        (smaller, circuit.all_of((circuit.any_of((-own, other)), ordered)))
                    )
            conditions.append(ordered)
        return circuit.all_of(conditions)
