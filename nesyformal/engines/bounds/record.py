"""The split tree as the search grows it, and its certificate form."""

from collections.abc import Sequence

import numpy as np

from nesyformal.evidence.bounds import BOUNDS, Hints, Tree
from nesyformal.tensor.graph import Array


class Record:
    """Node k < `roots` is box k of the domain. A node that nothing is noted for was closed by its bounds."""

    def __init__(self, roots: int):
        self.count = roots
        self.decisions: list[tuple[Array, Array, Array]] = []  # nodes, choices, first children
        self.factors: list[Hints] = []
        self.slopes: list[Hints] = []

    def leaves(self, nodes: Array, kind: int) -> None:
        self.decisions.append((nodes, np.full(len(nodes), kind), np.zeros(len(nodes), dtype=int)))

    def splits(self, nodes: Array, choices: Array) -> Array:
        """Returns the children, two for each node."""
        children = np.arange(self.count, self.count + 2 * len(nodes))
        self.count += len(children)
        self.decisions.append((nodes, choices, children[::2]))
        return children

    def hints(self, nodes: Array, factors: Array, slopes: Array) -> None:
        for kept, dense, given, kind in (
            (self.factors, factors, factors != 0, np.float32),
            (self.slopes, slopes, slopes >= 0, np.uint8),
        ):
            rows, positions = np.nonzero(given)
            values = dense[rows, positions].astype(kind)
            kept.append(Hints(nodes[rows].astype(np.int32), positions.astype(np.int32), values))

    def tree(self, boxes: Sequence[int]) -> Tree:
        choices, first_child = np.full(self.count, BOUNDS, dtype=np.int32), np.zeros(self.count, dtype=int)
        for nodes, chosen, children in self.decisions:
            choices[nodes], first_child[nodes] = chosen, children
        levels = [np.array(boxes, dtype=int)]
        while len(level := levels[-1]):
            levels.append((first_child[level[choices[level] >= 0], None] + np.arange(2)).ravel())
        order = np.concatenate(levels)
        number = np.full(self.count, -1, dtype=np.int32)
        number[order] = np.arange(len(order))
        return Tree(choices[order], _renumbered(self.factors, number), _renumbered(self.slopes, number))


def _renumbered(parts: list[Hints], number: Array) -> Hints:
    nothing = Hints(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.uint8))
    nodes, positions, values = (np.concatenate(column) for column in zip(nothing, *parts))
    nodes = number[nodes]
    order = np.argsort(nodes, kind="stable")[(nodes < 0).sum() :]
    return Hints(nodes[order], positions[order], values[order])
