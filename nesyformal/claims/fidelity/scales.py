"""Bounds on the probability mass, within cells of the input domain, of states that are models and non-models.

Each atom gets bounds on the weights of its two literals. A compiled circuit has no negative coefficient, so
its value at the lower weights is a lower bound. A Boolean input that is free in a cell weighs 1/2 each way:
once the outputs are decided a cell is counted exactly, however many inputs it leaves free.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from nesyformal.circuit.gates import FALSE, TRUE, substitution
from nesyformal.circuit.threshold import at_least
from nesyformal.claims.feedforward.subject import subject_of
from nesyformal.claims.fidelity.cells import Cells, Space
from nesyformal.compilation.flat import FlatCircuit
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.conditions import All, Condition, Not, all_of, bottom_up, holds
from nesyformal.tensor.corners import Corners
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.evaluate import select_outputs
from nesyformal.tensor.graph import Array, Graph
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.problem import Point, Problem
from nesyformal.tensor.rounding import Rounding

MAX_FREE_ATOMS = 12
GOOD, BAD, ADMITTED = range(3)  # the roots of the circuit


class Masses(NamedTuple):
    """By cell: at least `good` and `bad`, out of at most `admitted`, which is what meets the assumption."""

    good: Array
    bad: Array
    admitted: Array


class Scales:
    def __init__(
        self,
        context: Context,
        knowledge: BooleanKnowledge,
        graded: Sequence[int] = (),
        groups: Sequence[Sequence[int]] = (),
        logits: bool = False,
    ):
        self.subject = subject = subject_of(context)
        self.knowledge, self.logits = knowledge, logits
        network, circuit = subject.network, context.circuit
        self.input_of = {subject.atom_of[network.inputs.names[k]]: k for k in network.inputs.boolean}
        self.output_of = {subject.atom_of[network.output_names.names[k]]: k for k in graded}
        self.output_groups = [[a for a, k in self.output_of.items() if k in group] for group in groups]
        input_groups = [
            [a for a, k in self.input_of.items() if k in group] for group in network.inputs.groups
        ]

        def one_each(sets: list[list[str]]) -> Iterator[int]:
            for terms in ([(1, subject.literals[atom]) for atom in atoms] for atoms in sets):
                yield circuit.all_of((at_least(circuit, terms, 1), -at_least(circuit, terms, 2)))

        model = circuit.all_of(self._instances(knowledge.models(circuit, subject.literals)))
        admitted = circuit.all_of([subject.assumed, *one_each(input_groups)])
        drawn = circuit.all_of([admitted, *one_each(self.output_groups)])
        self.roots = [circuit.all_of((drawn, model)), circuit.all_of((drawn, -model)), admitted]
        used = set(circuit.cone(self.roots))
        grouped = {atom for atoms in input_groups + self.output_groups for atom in atoms}
        self.atoms = [
            atom for atom in subject.atom_of.values() if subject.literals[atom] in used or atom in grouped
        ]
        self.variables = [subject.literals[atom] for atom in self.atoms]
        # A power of two for each member keeps the arithmetic exact, and its group's total near 1.
        self._member_weight = {a: 2.0 ** -(len(g) - 1).bit_length() for g in input_groups for a in g}
        self._member_weight |= {atom: 1.0 for atoms in self.output_groups for atom in atoms}
        self._decided = [
            atom for atom in self.atoms if atom not in self.input_of and atom not in self.output_of
        ]
        self._drawn = [atom for atom in self.atoms if atom in self.output_of]

        self._condition = all_of(subject.conditions[atom] for atom in self._decided)
        self.problem = Problem(network.graph, network.domain, self._condition, subject.float32)
        self.layout = Layout(self.problem)
        self.space = Space(self.layout)
        self._chances = Rounding(self._chance_graph(), subject.float32) if self._drawn else None
        bits = sum(atom in self.input_of and atom not in grouped for atom in self.atoms)
        bits += sum((len(atoms) - 1).bit_length() for atoms in input_groups)
        self.exact = not self._drawn
        self._in_fractions = self.exact and bits > 52
        self.unit = Fraction(2) ** (sum((len(g) - 1).bit_length() for g in input_groups))

    def _instances(self, model: int) -> Iterator[int]:
        """Definition 3.8 asks that all of i(x) be models, so a free atom takes each value. A program has none."""
        circuit, subject = self.subject.circuit, self.subject
        closed = [subject.literals[atom] for atom in subject.closed]
        model = circuit.rewrite(model, substitution(closed, [FALSE] * len(closed)))
        used = set(circuit.cone([model]))
        self.free = [atom for atom in subject.free if subject.literals[atom] in used]
        if len(self.free) > MAX_FREE_ATOMS:
            cause = f"{len(self.free)} atoms, such as {self.free[0]!r}, are neither inputs nor outputs"
            raise InputError(cause, f"name them in the network; the limit is {MAX_FREE_ATOMS}")
        for values in product((FALSE, TRUE), repeat=len(self.free)):
            yield circuit.rewrite(model, substitution([subject.literals[atom] for atom in self.free], values))

    def _chance_graph(self) -> Graph:
        graph = self.problem.graph
        build = Builder(graph.input_size)
        chances = build.embed(graph, build.input)[np.array([self.output_of[atom] for atom in self._drawn])]
        return build.finish(build.unary("sigmoid", chances) if self.logits else chances)

    def batch_size(self, flat: FlatCircuit) -> int:
        neurons = sum(node.size for node in self.problem.graph.nodes)
        return max(8, min(2**18 // neurons, 2**23 // flat.nodes))

    def weigh(
        self, flat: FlatCircuit, cells: Cells, points: bool = False, within: Cells | None = None
    ) -> tuple[Masses, list[Enclosure]]:
        """Also gives the enclosures, from which a search can tell which inputs matter.

        With `within`, the outputs are bounded over that one cell, which holds all the others.
        """
        lower, upper = self.space.bounds(cells)
        enclosures: list[Enclosure] = []
        # For each atom, the least and the greatest weights of its true and false literals.
        least: dict[str, tuple[Any, Any]] = {}
        most: dict[str, tuple[Any, Any]] = {}
        for atom in self.input_of.keys() & self.atoms:
            true, false = upper[:, self.input_of[atom]] > 0.5, lower[:, self.input_of[atom]] < 0.5
            share = 1.0 if atom in self._member_weight else np.where(true & false, 0.5, 1.0)
            least[atom] = most[atom] = true * share * self._member_weight.get(atom, 1.0), false * share
        if within is not None:
            lower, upper = self.space.bounds(within)
        if self._decided:
            ends = self._outputs(self.layout.rounding, lower, upper, points, enclosures)
            truths = self._three_valued(self.layout.decide(*ends) * enclosures[-1].defined[:, None])
            for atom in self._decided:
                truth = truths[self.subject.conditions[atom]]
                least[atom], most[atom] = (
                    (1.0 * (truth > 0), 1.0 * (truth < 0)),
                    (1.0 * (truth >= 0), 1.0 * (truth <= 0)),
                )
        if self._chances:
            low, high = self._outputs(self._chances, lower, upper, points, enclosures)
            defined = enclosures[-1].defined[:, None]
            low, high = np.where(defined, low, 0).clip(0, 1).T, np.where(defined, high, 1).clip(0, 1).T
            for atom, a, b in zip(self._drawn, low, high):
                grouped = atom in self._member_weight
                least[atom], most[atom] = (a, 1.0 if grouped else 1 - b), (b, 1.0 if grouped else 1 - a)

        low, high = (self._roots(flat, weights, cells) for weights in (least, most))
        if not self.exact:
            # Sums and products of positive numbers lose one rounding each, and 1e-300 covers underflow.
            error = (flat.edges + 2 * flat.variables + 8) * 2.0**-51
            low, high = low * (1 - error) - 1e-300, high * (1 + error) + 1e-300
        good = np.fmax(np.fmax(low[GOOD], low[ADMITTED] - high[BAD]), 0)
        bad = np.fmax(np.fmax(low[BAD], low[ADMITTED] - high[GOOD]), 0)
        return Masses(good, bad, high[ADMITTED]), enclosures

    def _roots(self, flat: FlatCircuit, weights: Mapping[str, tuple[Any, Any]], cells: Cells) -> Array:
        leaves = [np.broadcast_to(w, len(cells.box)) for atom in self.atoms for w in weights[atom]]
        size = np.ldexp(1.0, -np.minimum(cells.halvings, 900))
        if self._in_fractions or cells.halvings.max() > 900:
            leaves = list(map(np.frompyfunc(Fraction, 1, 1), leaves))
            size = np.array([Fraction(1, 2**halvings) for halvings in cells.halvings.tolist()])
        values = flat.evaluate(leaves)
        return np.stack([values[root] * size for root in flat.roots])

    def _outputs(
        self, rounding: Rounding, lower: Array, upper: Array, points: bool, enclosures: list[Enclosure]
    ) -> list[Array]:
        finals = {node for node, _ in rounding.graph.outputs}

        def wanted(index: int, bounds: tuple[Array, Array]) -> Array | None:
            return bounds[0] < bounds[1] if index in finals else None

        corners = Corners(self.layout.groups) if self.layout.groups else None
        enclosure = Enclosure(rounding, {0: (lower, upper)}, None if points else wanted, corners)
        enclosures.append(enclosure)
        if not rounding.graph.outputs:
            return [np.zeros((len(lower), 0))] * 2
        return [select_outputs(rounding.graph, ends) for ends in zip(*enclosure.ranges)]

    def _three_valued(self, comparisons: Array) -> dict[Condition, Array]:
        truths: dict[Condition, Array] = dict(zip(self.layout.gates.atoms, comparisons.T))
        for part in bottom_up(self._condition):
            if isinstance(part, Not):
                truths[part] = -truths[part.part]
            elif isinstance(part, All):
                truths[part] = np.min([np.ones(len(comparisons)), *(truths[p] for p in part.parts)], axis=0)
        return truths

    def weights_at(self, point: Point, outputs: Sequence[Fraction]) -> list[tuple[Fraction, Fraction]]:
        """By plain evaluation, the weights of each atom's literals. They are exact unless outputs are logits."""
        chances = {
            atom: Fraction(holds(self.subject.conditions[atom], point, outputs)) for atom in self.atoms
        }
        for atom in self._drawn:
            value = outputs[self.output_of[atom]]
            if self.logits:
                value = Fraction(np.exp(-np.logaddexp(0, -float(value))))
            chances[atom] = min(max(value, Fraction(0)), Fraction(1))
        for group in self.output_groups:
            total = sum(chances[atom] for atom in group) or 1
            chances |= {atom: chances[atom] / total for atom in group}
        return [
            (
                chance * Fraction(self._member_weight.get(atom, 1)),
                Fraction(1) if atom in self._drawn and atom in self._member_weight else 1 - chance,
            )
            for atom, chance in chances.items()
        ]
