"""A problem in the flat form that branch and bound works on.

The values whose bounds are kept (the inputs, the arguments of nonlinear nodes, steps, and the left side of
every comparison) are laid out in one vector. An index into it is a *position*; inputs come first.
"""

import math
from fractions import Fraction
from functools import cache, lru_cache, partial
from operator import itemgetter

import numpy as np

from nesyformal.tensor.builder import Builder
from nesyformal.tensor.conditions import Comparison, Ranking
from nesyformal.tensor.corners import Clauses
from nesyformal.tensor.gates import Edge, Gates
from nesyformal.tensor.graph import ALLOWANCE, Array, Graph, Linear, Unary
from nesyformal.tensor.layers import ranking
from nesyformal.tensor.problem import Problem, float32_below, round_down, round_up
from nesyformal.tensor.rounding import Rounding, grain_of

_FAMILIES, _LONGEST_CLAUSE = 6, 12


class Layout:
    """Atom k is about the value at `atom_positions[k]`.

    It is true from `surely[k]` up and false from `never[k]` down. If true, the value is at least
    `floor[k]`; if false, at most `ceiling[k]`.
    """

    def __init__(self, problem: Problem):
        self.problem = problem
        self.gates = Gates(problem.violation)
        self.graph, limits = _compared(problem, self.gates.atoms)
        self.inputs = self.graph.input_size
        domain = problem.domain
        self.two_valued = np.isin(np.arange(self.inputs), list(domain.two_valued))
        sizes = sorted({len(group) for group in domain.one_hot})
        self.groups = [np.array([group for group in domain.one_hot if len(group) == size]) for size in sizes]
        shape = len(domain.boxes), self.inputs
        self.lower = np.array([[round_down(x) for x in box.lower] for box in domain.boxes]).reshape(shape)
        self.upper = np.array([[round_up(x) for x in box.upper] for box in domain.boxes]).reshape(shape)
        if problem.float32:  # an input on the edge of the box is rounded before the model sees it
            self.lower, self.upper = float32_below(self.lower), -float32_below(-self.upper)
        discrete = self.two_valued | (self.lower == self.upper).all(axis=0)
        with np.errstate(invalid="ignore"):
            grain = np.minimum(grain_of(self.lower), grain_of(self.upper)).min(axis=0, initial=2.0**20)
        self.rounding = Rounding(self.graph, problem.float32, np.where(discrete, grain, 0))

        nodes = self.graph.nodes
        self.steps = [
            k for k, node in enumerate(nodes) if isinstance(node, Unary) and node.function == "step"
        ]
        kept = {0, *self.steps, *(node for node, _ in self.graph.outputs)}
        kept.update(source for node in nodes if not isinstance(node, Linear) for source in node.sources)
        self.spans: dict[int, slice] = {}
        self.size = 0
        for index in sorted(kept):
            self.spans[index] = slice(self.size, self.size + nodes[index].size)
            self.size += nodes[index].size
        self.grain = np.zeros(self.size)
        for index, span in self.spans.items():
            if (known := self.rounding.grains[index]) is not None:
                self.grain[span] = known
        self.kinked = np.zeros(self.size, dtype=bool)  # arguments of relus and steps
        self.rectified = self.kinked.copy()  # of relus alone
        for node in nodes:
            if isinstance(node, Unary) and node.function in ("relu", "step"):
                self.kinked[self.spans[node.sources[0]]] = True
                self.rectified[self.spans[node.sources[0]]] |= node.function == "relu"

        self.atom_positions = np.array(
            [self.spans[node].start + at for node, at in self.graph.outputs], dtype=int
        )
        self.surely, self.never, self.floor, self.ceiling = np.array(limits).reshape(-1, 4).T
        grain = self.grain[self.atom_positions]
        on_grid = np.maximum(np.abs(self.surely), np.abs(self.never)) < grain * 2.0**50
        # A true atom's value is above `never`. Unlike /, // is exact even for the float just below 0.
        step = np.where(on_grid, grain, 1.0)
        above, below = ((np.where(on_grid, end, 0) // step + 1) * step for end in (self.never, -self.surely))
        self.floor = np.where(on_grid, above, self.floor)
        self.ceiling = np.where(on_grid, -below, self.ceiling)
        self.clauses = self._clauses()

    def _clauses(self) -> list[Clauses]:
        """Families of terms whose atoms each say which of its two values an ungrouped input has."""
        plain = self.two_valued.copy()
        for members in self.groups:
            plain[members] = False
        at = np.minimum(self.atom_positions, self.inputs - 1)
        usable = (self.atom_positions < self.inputs) & plain[at]
        usable &= (self.lower[:, at] <= self.never).all(axis=0) & (self.upper[:, at] >= self.surely).all(
            axis=0
        )
        families: list[tuple[set[int], list[tuple[int, tuple[Edge, ...]]]]] = [
            (set(), []) for _ in range(_FAMILIES)
        ]
        for slot, term in sorted(enumerate(self.gates.terms, len(at)), key=lambda entry: len(entry[1])):
            inputs = {int(at[atom]) for atom, _ in term}
            if len(inputs) == len(term) <= _LONGEST_CLAUSE and all(usable[atom] for atom, _ in term):
                taken, members_so_far = next((each for each in families if not each[0] & inputs), (set(), []))
                taken |= inputs
                members_so_far.append((slot, term))
        clauses = []
        for _, listed in filter(itemgetter(1), families):
            longest = len(listed[-1][1])
            edges = np.array([term + term[:1] * (longest - len(term)) for _, term in listed])
            slots, atoms = np.array([slot for slot, _ in listed]), edges[..., 0]
            clauses.append(Clauses(slots, at[atoms], (edges[..., 1] < 0).astype(int), atoms))
        return clauses

    def decide(self, lower: Array, upper: Array) -> Array:
        """The truth of each atom, from bounds (batch, atoms) on the values they are about."""
        return np.asarray((lower >= self.surely).astype(np.int8) - (upper <= self.never))


@lru_cache(maxsize=4)
def layout_of(problem: Problem) -> Layout:
    return Layout(problem)


def _compared(problem: Problem, atoms: list[Comparison]) -> tuple[Graph, list[tuple[float, ...]]]:
    """A graph with an output for each atom's left side, and the limits for it."""
    graph = problem.graph
    build = Builder(graph.input_size)
    build.nodes = list(graph.nodes)

    ranked = cache(partial(ranking, build))

    def place(variable: tuple[str, int], kind: type) -> tuple[int, int]:
        index, element = (0, variable[1]) if variable[0] == "x" else graph.outputs[variable[1]]
        return ranked(index).node if kind is Ranking else index, element

    sums: dict[object, tuple[int, int]] = {}
    # Sums of inputs get their own node, so that they do not depend on the network.
    for side, kind in (("x", Comparison), ("y", Comparison), ("y", Ranking)):
        summed = [a for a in atoms if len(a.terms) > 1 and a.terms[-1][0][0] == side and type(a) is kind]
        if rows := list(dict.fromkeys(atom.terms for atom in summed)):
            variables = {v: k for k, v in enumerate(dict.fromkeys(v for row in rows for v, _ in row))}
            weights = np.zeros((len(variables), len(rows)))
            for column, row in enumerate(rows):
                weights[[variables[v] for v, _ in row], column] = [float(c) for _, c in row]
            approximate = any(float(c) != c for row in rows for _, c in row)
            gathered = build.gather([place(v, kind) for v in variables])
            total = build.matmul(gathered, weights, rounded=False, approximate=approximate)
            sums.update(((kind, row), (total.node, column)) for column, row in enumerate(rows))
    places, limits = [], []
    for atom in atoms:
        index, element = sums.get((type(atom), atom.terms)) or place(atom.terms[0][0], Comparison)
        node = build.nodes[index]
        if isinstance(node, Unary) and node.function in ("sigmoid", "tanh"):
            places.append((node.sources[0], element))
            limits.append(_limits_before(node, atom, problem.float32))
        else:
            places.append((index, element))
            limits.append(_limits(atom.bound, atom.strict))
    return Graph(tuple(build.nodes), tuple(places)).pruned(), limits


def _limits(bound: Fraction, strict: bool) -> tuple[float, ...]:
    below, above = round_down(bound), round_up(bound)
    if strict:
        return math.nextafter(below, math.inf), below, below, above
    return above, math.nextafter(above, -math.inf), below, above


def _limits_before(node: Unary, atom: Comparison, float32: bool) -> tuple[float, ...]:
    """Limits on the argument of a sigmoid or tanh, which spares relaxing the curve."""
    sigmoid = node.function == "sigmoid"
    central = atom.bound == (Fraction(1, 2) if sigmoid else 0)
    if central and not float32:
        return _limits(Fraction(0), atom.strict)
    error = (node.absolute if float32 else 0) + 1e-12
    ends = np.array([round_up(atom.bound) + error, round_down(atom.bound) - error])
    with np.errstate(divide="ignore"):
        ends = np.clip(ends, 0 if sigmoid else -1, 1)
        surely, never = (np.log(ends / (1 - ends)) if sigmoid else np.arctanh(ends)).tolist()
    if central and node.absolute == ALLOWANCE:  # rounding can reach the centre, but never crosses it
        surely, never = (surely, 0.0) if atom.strict else (0.0, never)
    return surely, never, never, surely
