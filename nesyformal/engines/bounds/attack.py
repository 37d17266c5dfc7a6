"""Looks for violations by sampling and gradient ascent. It only ever proposes points."""

import numpy as np

from nesyformal.clock import check_time
from nesyformal.tensor.evaluate import node_values
from nesyformal.tensor.functions import SMOOTH
from nesyformal.tensor.graph import Array, Linear, Unary
from nesyformal.tensor.layout import Layout

_DECIDED = 1e30  # the margin of an atom that small steps cannot change


class Attack:
    def __init__(self, layout: Layout, seed: int):
        self.layout = layout
        self.random = np.random.Generator(np.random.SFC64(seed))
        self.thresholds = np.clip((layout.floor + layout.ceiling) / 2, -_DECIDED, _DECIDED)
        at = np.minimum(layout.atom_positions, layout.inputs - 1)
        self.discrete = (layout.atom_positions < layout.inputs) & layout.two_valued[at]
        self.atoms: dict[int, tuple[Array, Array]] = {}  # for each node, its atoms and their elements
        places = np.array(layout.graph.outputs, dtype=int).reshape(-1, 2)
        for index in set(places[:, 0].tolist()):
            (atoms,) = np.nonzero(places[:, 0] == index)
            self.atoms[index] = atoms, places[atoms, 1]

    def sample(self, lower: Array, upper: Array) -> Array:
        """A point in each box. Violations often lie on faces, so many coordinates are put there."""
        shares = self.random.random(lower.shape)
        on_face = self.random.random(lower.shape) < self.random.random((len(lower), 1))
        return self.admissible(np.where(on_face, shares.round(), shares), lower, upper)

    def admissible(self, shares: Array, lower: Array, upper: Array) -> Array:
        """The point of the domain nearest to lying these shares of the way across each box."""
        shares = np.where(self.layout.two_valued, shares + self.random.random(shares.shape) * 1e-6, shares)
        rounded = np.where(self.layout.two_valued, shares >= 0.5000005, shares)
        for members in self.layout.groups:
            liking = shares[:, members] + 4 * upper[:, members]
            rounded[:, members] = liking.argmax(axis=2)[..., None] == np.arange(members.shape[1])
        return np.asarray(np.where(rounded >= 1, upper, lower + rounded * (upper - lower)))

    def scores(self, points: Array) -> Array:
        """By how much each point violates the condition; negative if it does not."""
        return self._forward(points)[0]

    def _forward(self, points: Array) -> tuple[Array, Array, list[Array]]:
        gates = self.layout.gates
        values = node_values(self.layout.graph, points)
        slots = np.full((gates.size, len(points)), _DECIDED)
        for index, (atoms, elements) in self.atoms.items():
            slots[atoms] = values[index][:, elements].T - self.thresholds[atoms, None]
        margins = slots[: len(self.thresholds)]
        margins[self.discrete] = np.sign(margins[self.discrete]) * _DECIDED
        for level in gates.levels:
            slots[level.gates] = level.reduce(np.minimum, slots[level.children] * level.signs)
        return np.nan_to_num(slots[gates.root] * gates.root_sign, nan=-np.inf), margins, values

    def climb(
        self, points: Array, lower: Array, upper: Array, steps: int, reach: Array
    ) -> tuple[Array, Array]:
        """The best point that each start leads to, with its score. The first step is `reach` of the box."""
        best, best_scores = points, np.full(len(points), -np.inf)
        stride = np.where(self.layout.two_valued, 0, (upper - lower) * reach[:, None])
        momentum = np.zeros(points.shape)
        with np.errstate(all="ignore"):
            for step in range(steps + 1):
                check_time("looking for a counterexample")
                scores, margins, values = self._forward(points)
                better = scores > best_scores
                best, best_scores = np.where(better[:, None], points, best), np.maximum(scores, best_scores)
                if step == steps or not len(margins) or (step >= 3 and best_scores.max() > 1e-4):
                    break
                momentum = momentum / 2 + np.nan_to_num(self._gradient(scores, margins, values))
                points = np.clip(points + stride * np.sign(momentum), lower, upper)
                stride = stride * 0.02 ** (1 / steps)
        return best, best_scores

    def _gradient(self, scores: Array, margins: Array, values: list[Array]) -> Array:
        """The score is plus or minus one atom's margin, so its gradient is that atom's."""
        nodes = self.layout.graph.nodes
        active = np.abs(np.abs(margins) - np.abs(scores)).argmin(axis=0)
        signs = np.where(margins[active, np.arange(len(scores))] * scores >= 0, 1.0, -1.0)
        pending = {0: np.zeros(values[0].shape)}
        for index, (atoms, elements) in self.atoms.items():
            pending[index] = np.zeros(values[index].shape)
            which, rows = np.nonzero(atoms[:, None] == active)
            pending[index][rows, elements[which]] = signs[rows]
        while index := max(pending):
            node, gradient = nodes[index], pending.pop(index)
            arguments = [values[source] for source in node.sources]
            if isinstance(node, Linear):
                passed = [gradient @ weights for weights in node.matrices]
            elif not isinstance(node, Unary):
                passed = [gradient * arguments[1], gradient * arguments[0]]
            elif node.function == "relu":
                passed = [gradient * (node.leak + (arguments[0] > 0) * (1 - np.asarray(node.leak)))]
            else:  # a step has no slope to follow, so it borrows that of tanh
                passed = [gradient * SMOOTH.get(node.function, SMOOTH["tanh"]).slope(arguments[0])]
            for source, part in zip(node.sources, passed):
                pending[source] = pending[source] + part if source in pending else part
        return pending[0]
