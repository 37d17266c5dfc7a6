"""A condition as levels of AND gates, evaluated over a batch with three values: 1, −1 and 0 for open."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nesyformal.tensor.conditions import All, Comparison, Condition, Not, bottom_up
from nesyformal.tensor.graph import Array


class Level(NamedTuple):
    """Gates whose inputs are all in earlier levels. Edges are sorted by gate."""

    gates: Array
    starts: Array  # the first edge of each gate
    owners: Array  # for each edge, its gate's place in `gates`
    children: Array
    signs: Array  # (edges, 1)

    def reduce(self, operation: np.ufunc, edges: Array) -> Array:
        """(edges, batch) -> (gates, batch). With a wide batch, `reduceat` is the slower by far."""
        if edges.size < 500 * len(self.starts):
            return np.asarray(operation.reduceat(edges, self.starts, dtype=edges.dtype))
        ends = [*self.starts.tolist(), len(edges)]
        return np.stack([operation.reduce(edges[a:b], dtype=edges.dtype) for a, b in pairwise(ends)])


class Gates:
    """The first slots are the comparisons, in the order of `atoms`; then comes "true"; then the gates."""

    def __init__(self, condition: Condition):
        order = list(bottom_up(condition))
        # Sorted, so that the atom numbers in a certificate do not depend on how the condition was put together.
        comparisons = [part for part in order if isinstance(part, Comparison)]
        self.atoms = sorted(comparisons, key=lambda atom: (atom.terms, atom.bound, atom.strict))
        true = len(self.atoms)
        literal: dict[Condition, tuple[int, int]] = {atom: (slot, 1) for slot, atom in enumerate(self.atoms)}
        depths = [0] * (true + 1)
        by_depth: dict[int, list[tuple[int, list[tuple[int, int]]]]] = {}
        for part in order:
            if isinstance(part, Not):
                literal[part] = literal[part.part][0], -literal[part.part][1]
            elif isinstance(part, All):
                inputs = list(dict.fromkeys(literal[child] for child in part.parts)) or [(true, 1)]
                literal[part] = inputs[0] if len(inputs) == 1 else (len(depths), 1)
                if len(inputs) > 1:
                    depth = 1 + max(depths[slot] for slot, _ in inputs)
                    by_depth.setdefault(depth, []).append((len(depths), inputs))
                    depths.append(depth)
        self.root, self.root_sign = literal[condition]
        self.size = len(depths)
        self.levels = []
        for _, gates in sorted(by_depth.items()):
            counts = np.array([len(inputs) for _, inputs in gates])
            children, signs = np.array([edge for _, inputs in gates for edge in inputs]).T
            slots, owners = np.array([slot for slot, _ in gates]), np.repeat(np.arange(len(gates)), counts)
            self.levels.append(
                Level(slots, counts.cumsum() - counts, owners, children, signs[:, None].astype("i1"))
            )

    def evaluate(self, truth: Array) -> Array:
        """(batch, atoms) -> (slots, batch)."""
        values = np.ones((self.size, len(truth)), dtype=np.int8)
        values[: len(self.atoms)] = truth.T
        for level in self.levels:
            values[level.gates] = level.reduce(np.minimum, values[level.children] * level.signs)
        return values

    def result(self, values: Array) -> Array:
        return np.asarray(values[self.root] * self.root_sign)

    def propagate(self, truth: Array) -> Array:
        """Fill in `truth` with atoms that the condition forces. Returns where the condition cannot hold."""
        values = self.evaluate(truth)
        impossible = self.result(values) < 0
        forced = np.zeros((2, *values.shape), dtype=bool)  # to be true, and to be false
        forced[int(self.root_sign < 0), self.root] = self.result(values) == 0
        for level in reversed(self.levels):
            must, must_not = forced[:, level.gates]
            undecided = values[level.children] == 0
            last_chance = must_not & (level.reduce(np.add, undecided.astype(np.int32)) == 1)
            for gates, flip in ((must, False), (last_chance, True)):
                edges, rows = np.nonzero(gates[level.owners] & undecided)
                forced[((level.signs[edges, 0] < 0) ^ flip).astype(int), level.children[edges], rows] = True
        must, must_not = forced[:, : len(self.atoms)]
        truth += (must.astype(np.int8) - must_not).T
        return np.asarray(impossible | (forced[0] & forced[1]).any(axis=0))
