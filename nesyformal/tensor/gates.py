"""A condition as levels of AND gates, evaluated over a batch with three values: 1, −1 and 0 for open."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nesyformal.tensor.conditions import All, Comparison, Condition, Not, bottom_up
from nesyformal.tensor.graph import Array

Edge = tuple[int, int]  # a slot and a sign
_LONGEST_MERGED = 32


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
    """The slots are the `atoms`; the `terms`, which are gates over atoms alone; "true"; and the other gates.

    A subproblem may fix the truth of any. Atoms and terms are sorted, so that their numbers in a certificate
    do not depend on how the condition was put together.
    """

    def __init__(self, condition: Condition):
        order = list(bottom_up(condition))
        comparisons = [part for part in order if isinstance(part, Comparison)]
        self.atoms = sorted(comparisons, key=lambda atom: (atom.terms, atom.bound, atom.strict))
        literal: dict[Condition, Edge] = {atom: (slot, 1) for slot, atom in enumerate(self.atoms)}
        flat = _terms(order, literal)
        self.terms = sorted({term for term in flat.values() if len(term) > 1})
        slot_of = {term: slot for slot, term in enumerate(self.terms, len(self.atoms))}
        self.true = true = len(self.atoms) + len(self.terms)
        depths = [0] * len(self.atoms) + [1] * len(self.terms) + [0]
        by_depth = {1: [(slot, term) for term, slot in slot_of.items()]}
        for part in order:
            if part in flat:
                literal[part] = flat[part][0] if len(flat[part]) == 1 else (slot_of[flat[part]], 1)
            elif isinstance(part, Not):
                literal[part] = literal[part.part][0], -literal[part.part][1]
            elif isinstance(part, All):
                inputs = tuple(sorted({literal[child] for child in part.parts} - {(true, 1)})) or ((true, 1),)
                literal[part] = inputs[0] if len(inputs) == 1 else (len(depths), 1)
                if len(inputs) > 1:
                    depth = 1 + max(depths[slot] for slot, _ in inputs)
                    by_depth.setdefault(depth, []).append((len(depths), inputs))
                    depths.append(depth)
        self.root, self.root_sign = literal[condition]
        self.size = len(depths)
        self.levels = [_level(gates) for _, gates in sorted(by_depth.items()) if gates]

    @cached_property
    def cases(self) -> tuple[Array, Array]:
        """The slots and signs (cases, 1) of the widest disjunction of gates on outputs that must hold."""
        on_outputs = np.zeros(self.size, dtype=bool)
        on_outputs[: len(self.atoms)] = [atom.terms[-1][0][0] == "y" for atom in self.atoms]
        for level in self.levels:
            on_outputs[level.gates] = level.reduce(np.logical_or, on_outputs[level.children])
        on_outputs[: len(self.atoms)] = False
        self.propagate(forced := np.zeros((1, self.size), dtype=np.int8))
        widest, found = 2, (np.zeros(0, dtype=int), np.zeros((0, 1), dtype=np.int8))
        for level in self.levels:
            widths = np.bincount(level.owners, on_outputs[level.children]) * (forced[0, level.gates] < 0)
            if widths.max() > widest:
                edges = (level.owners == widths.argmax()) & on_outputs[level.children]
                widest, found = widths.max(), (level.children[edges], -level.signs[edges])
        return found

    def evaluate(self, truth: Array) -> Array:
        """(batch, atoms and perhaps more) -> (slots, batch), from the atoms alone."""
        values = np.ones((self.size, len(truth)), dtype=np.int8)
        values[: len(self.atoms)] = truth[:, : len(self.atoms)].T
        for level in self.levels:
            values[level.gates] = level.reduce(np.minimum, values[level.children] * level.signs)
        return values

    def result(self, values: Array) -> Array:
        return np.asarray(values[self.root] * self.root_sign)

    def propagate(self, truth: Array) -> Array:
        """Fill in `truth` with what the condition forces. Returns where the condition cannot hold."""
        values = truth.T.copy()
        values[self.true] = 1
        impossible = np.zeros(len(truth), dtype=bool)
        for level in self.levels:
            computed = level.reduce(np.minimum, values[level.children] * level.signs)
            given = values[level.gates]
            impossible |= (computed * given < 0).any(axis=0)
            values[level.gates] = np.sign(computed + given)
        impossible |= self.result(values) < 0
        must, must_not = values > 0, values < 0
        (must if self.root_sign > 0 else must_not)[self.root] = True
        for level in reversed(self.levels):
            inputs = values[level.children] * level.signs
            not_true = level.reduce(np.add, (inputs <= 0).astype(np.int32))
            last_chance = must_not[level.gates] & (not_true == 1)
            for gates, sign in ((must[level.gates], 1), (last_chance, -1)):
                if len(hits := np.flatnonzero(gates[level.owners] & (inputs == 0))):
                    edges, rows = np.divmod(hits, len(truth))
                    raised = level.signs[edges, 0] == sign
                    must[level.children[edges[raised]], rows[raised]] = True
                    must_not[level.children[edges[~raised]], rows[~raised]] = True
        truth[:] = (must.astype(np.int8) - must_not).T
        return np.asarray(impossible | (must & must_not).any(axis=0))


def _terms(order: list[Condition], atoms: dict[Condition, Edge]) -> dict[Condition, tuple[Edge, ...]]:
    """The parts that are a conjunction of atoms and negated atoms, with those."""
    flat: dict[Condition, tuple[Edge, ...]] = {atom: (edge,) for atom, edge in atoms.items()}
    for part in order:
        if isinstance(part, Not) and len(inner := flat.get(part.part, ())) == 1:
            flat[part] = ((inner[0][0], -inner[0][1]),)
        elif isinstance(part, All) and part.parts:
            children = [flat.get(child, ()) for child in part.parts]
            if all(0 < len(edges) <= _LONGEST_MERGED for edges in children):
                flat[part] = tuple(sorted({edge for edges in children for edge in edges}))
    return flat


def _level(gates: list[tuple[int, tuple[Edge, ...]]]) -> Level:
    counts = np.array([len(inputs) for _, inputs in gates])
    children, signs = np.array([edge for _, inputs in gates for edge in inputs]).T
    slots, owners = np.array([slot for slot, _ in gates]), np.repeat(np.arange(len(gates)), counts)
    return Level(slots, counts.cumsum() - counts, owners, children, signs[:, None].astype(np.int8))
