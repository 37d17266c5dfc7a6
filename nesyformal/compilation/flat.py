"""The one flat form of a compiled formula, which all counting and every loss evaluate.

A gate is a sum of products of two earlier nodes. The two factors share no variable, and the products of a
gate exclude each other, so probabilities pass through as plain arithmetic. The form is not smooth: a variable
may be absent from a product. So every evaluator scales a variable's two weights to sum to one.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import Any

from nesyformal import circuit as boolean

FALSE = 0
TRUE = 1

Product = tuple[int, int]


def leaf(variable: int, positive: bool = True) -> int:
    """The node of a literal. Variables count from 0."""
    return 2 * variable + (2 if positive else 3)


@dataclass(frozen=True)
class FlatCircuit:
    """Nodes are false, true, two leaves for each variable, and then the gates, children first.

    Node `first_gate + g` sums `left[k] * right[k]` for k from `starts[g]` up to `starts[g + 1]`.
    """

    variables: int
    starts: "array[int]"
    left: "array[int]"
    right: "array[int]"
    roots: tuple[int, ...]

    @property
    def first_gate(self) -> int:
        return leaf(self.variables)

    @property
    def nodes(self) -> int:
        return self.first_gate + len(self.starts) - 1

    @property
    def edges(self) -> int:
        return 2 * len(self.left)

    def gates(self) -> Iterator[list[Product]]:
        for start, stop in pairwise(self.starts):
            yield list(zip(self.left[start:stop], self.right[start:stop]))

    def evaluate(self, leaves: Iterable[Any]) -> list[Any]:
        """Every node's value from those of the literals, which may be fractions, floats or arrays."""
        values: list[Any] = [0, 1, *leaves]
        for (a, b), *others in self.gates():
            values.append(sum((values[c] * values[d] for c, d in others), values[a] * values[b]))
        return values

    def scopes(self) -> list[int]:
        """For each node, the variables that it mentions, as a bit mask."""
        scopes = [0, 0, *(1 << variable for variable in range(self.variables) for _ in range(2))]
        for gate in self.gates():
            scopes.append(reduce(or_, (scopes[a] | scopes[b] for a, b in gate)))
        return scopes

    def as_gates(self, circuit: boolean.Circuit, inputs: Sequence[int]) -> list[int]:
        """For each node, the literal of `circuit` that has its Boolean function."""
        literals = [boolean.FALSE, boolean.TRUE, *(sign * literal for literal in inputs for sign in (1, -1))]
        for gate in self.gates():
            literals.append(circuit.any_of([circuit.all_of((literals[a], literals[b])) for a, b in gate]))
        return literals

    def to_json(self) -> dict[str, object]:
        gates = [[node for product in gate for node in product] for gate in self.gates()]
        return {"variables": self.variables, "gates": gates, "roots": list(self.roots)}

    @staticmethod
    def from_json(data: object) -> "FlatCircuit":
        """Raises ValueError unless every gate refers to earlier nodes, which the kernels do not check."""
        match data:
            case {"variables": int(variables), "gates": list(gates), "roots": list(roots)} if variables >= 0:
                pass
            case _:
                raise ValueError("not a flat circuit")
        for node, children in enumerate([*gates, roots], leaf(variables)):
            if not isinstance(children, list) or not all(type(c) is int and 0 <= c < node for c in children):
                raise ValueError(f"node {node} refers to a node that does not precede it")
        if any(not gate or len(gate) % 2 for gate in gates):
            raise ValueError("a gate is not a list of products")
        return _pack(variables, (zip(gate[::2], gate[1::2]) for gate in gates), roots)

    def __repr__(self) -> str:
        return f"FlatCircuit({self.variables} variables, {self.edges} edges, {len(self.roots)} roots)"


class FlatBuilder:
    """Builds a flat circuit bottom-up. The caller answers for exclusive products over disjoint variables."""

    def __init__(self, variables: int):
        self.variables = variables
        self._nodes: dict[tuple[Product, ...], int] = {}

    def gate(self, products: Iterable[Product]) -> int:
        kept = tuple(sorted((a, b) if a > b else (b, a) for a, b in products if a != FALSE and b != FALSE))
        if not kept:
            return FALSE
        if len(kept) == 1 and kept[0][1] == TRUE:
            return kept[0][0]
        return self._nodes.setdefault(kept, leaf(self.variables) + len(self._nodes))

    def finish(self, roots: Sequence[int]) -> FlatCircuit:
        """The circuit of the gates that the roots reach."""
        reached = set(roots)
        for products, node in reversed(self._nodes.items()):
            if node in reached:
                for product in products:
                    reached.update(product)
        renamed = list(range(leaf(self.variables) + len(self._nodes)))
        gates: list[list[Product]] = []
        for products, node in self._nodes.items():
            if node in reached:
                renamed[node] = leaf(self.variables) + len(gates)
                gates.append([(renamed[a], renamed[b]) for a, b in products])
        return _pack(self.variables, gates, [renamed[root] for root in roots])


def _pack(variables: int, gates: Iterable[Iterable[Product]], roots: Sequence[int]) -> FlatCircuit:
    starts, left, right = array("I", [0]), array("I"), array("I")
    for products in gates:
        for a, b in products:
            left.append(a)
            right.append(b)
        starts.append(len(left))
    return FlatCircuit(variables, starts, left, right, tuple(roots))
