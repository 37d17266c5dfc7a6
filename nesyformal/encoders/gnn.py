"""Proposition 4.5: graded modal logic as an AC-GNN, and FOC₂ as an ACR-GNN (after Barceló et al., 2020).

Each feature is the truth of one formula about a node. One layer, repeated as often as the formula is high,
computes them all. A quantifier splits into the node itself, its neighbours and the rest, which are all the
nodes less those two; so FOC₂ needs graphs without self-loops. A guarded one has no rest, and no readout.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.circuit.gates import substitution
from nesyformal.errors import InputError
from nesyformal.logic.classifiers import GraphFormula
from nesyformal.logic.first_order_tree import (
    Atom,
    Comparison,
    Connective,
    FirstOrderFormula,
    Quantifier,
    free_variables,
)
from nesyformal.logic.formula import GATES
from nesyformal.networks.graph_network import BLOCKS, KEYS, GraphNetwork
from nesyformal.networks.structured import MAX_LAYERS, Part

LOGICS = ("foc2", "graded-modal")

MAX_FEATURES = 1000

_OWN, _NEIGHBOURS, _READOUT = range(3)
Weights = Counter[tuple[int, int]]  # by block, and the literal that is read


def encode(formula: GraphFormula, labels: Sequence[str] | None = None, one_hot: bool = False) -> GraphNetwork:
    """`labels` are the network's inputs: by default, those of the formula."""
    names = formula.labels if labels is None else Part({}, KEYS).names("labels", labels)
    formula.check_labels(names)
    translation = _Translation(names)
    root = translation.at_one_node(translation.of(formula.formula, formula.variable))
    height = translation.height(root)
    if height >= MAX_LAYERS:
        raise InputError(f"the formula needs over {MAX_LAYERS} layers", "nest it less deeply")
    features = list(translation.heights)
    inputs = translation.labels
    first = {
        "own": [[int(feature == label) for label in inputs] for feature in features],
        "bias": [int(feature == TRUE) for feature in features],
        "activation": "clip",
    }
    units = [translation.unit(feature) for feature in features]
    repeated = {
        name: [[weights[block, feature] for feature in features] for weights, _ in units]
        for block, name in enumerate(BLOCKS)
        if any(block == used for weights, _ in units for used, _ in weights)
    }
    rounds = {**repeated, "bias": [bias for _, bias in units], "activation": "clip", "repeat": height}
    output = {"weights": [int(feature == root) for feature in features], "bias": "-1/2"}
    return GraphNetwork(names, [first, rounds] if height else [first], output, one_hot)


class _Translation:
    """Formulas about one node are literals of a circuit whose inputs are the labels and the counting units.

    Below a quantifier, an input is one of those at a variable, or tells how the two variables are related.
    """

    def __init__(self, labels: Sequence[str]):
        self.circuit = Circuit()
        self.labels = {self.circuit.input(f"label {name}"): name for name in labels}
        self.adjacent, self.same = self.circuit.input("adjacent"), self.circuit.input("same")
        self.placed: dict[int, tuple[int, str]] = {}
        self.counting: dict[int, tuple[Weights, int]] = {}
        self.heights: dict[int, int] = {}  # of each feature: the rounds after which it is right
        self._cases = cache(self._split)

    def at(self, literal: int, variable: str) -> int:
        if abs(literal) == TRUE:
            return literal
        node = self.circuit.input(f"{abs(literal)} at {variable}")
        self.placed[node] = abs(literal), variable
        return node if literal > 0 else -node

    def at_one_node(self, literal: int) -> int:
        nodes = [node for node in self.circuit.cone([literal]) if node in self.placed]
        return self.circuit.rewrite(literal, substitution(nodes, [self.placed[node][0] for node in nodes]))

    def of(self, formula: FirstOrderFormula, nearest: str) -> int:
        """A sentence has the same truth at every node, so it is read at the `nearest` variable."""
        if isinstance(formula, Connective):
            literal = GATES[formula.kind](self.circuit, [self.of(each, nearest) for each in formula.operands])
            free = free_variables(formula)
            return literal if len(free) > 1 else self.at(self.at_one_node(literal), (*free, nearest)[0])
        if isinstance(formula, Quantifier):
            return self.at(self._quantified(formula), (*free_variables(formula), nearest)[0])
        ends = list(map(str, formula.arguments))
        if isinstance(formula, Comparison):
            return (1 if formula.operator == "=" else -1) * (TRUE if ends[0] == ends[1] else self.same)
        assert isinstance(formula, Atom)
        if len(ends) == 2:
            return FALSE if ends[0] == ends[1] else self.adjacent
        return self.at(self.circuit.input(f"label {formula.predicate}"), ends[0])

    def _quantified(self, formula: Quantifier) -> int:
        outer, *inner = formula.bindings
        body = Quantifier(formula.kind, tuple(inner), formula.body) if inner else formula.body
        bound = outer.variable
        literal = self.of(body, bound)
        if formula.kind == "forall":
            return -self._cases(-literal, bound, 1)
        if formula.kind == "majority":
            return self._cases(literal, bound, None)
        least = TRUE if formula.relation == "<=" else self._cases(literal, bound, formula.number)
        beyond = FALSE if formula.relation == ">=" else self._cases(literal, bound, formula.number + 1)
        return self.circuit.all_of((least, -beyond))

    def _split(self, body: int, bound: str, need: int | None) -> int:
        """At least `need` nodes, or most, satisfy `body`: by cases on what it says of the other variable."""
        circuit = self.circuit
        for node in circuit.cone([body]):
            if node in self.placed and self.placed[node][1] != bound:
                cases = [circuit.rewrite(body, substitution([node], [value])) for value in (TRUE, FALSE)]
                return circuit.choose(
                    self.placed[node][0], *[self._cases(each, bound, need) for each in cases]
                )
        itself, near, far = [
            self.at_one_node(circuit.rewrite(body, substitution([self.same, self.adjacent], values)))
            for values in ((TRUE, FALSE), (FALSE, TRUE), (FALSE, FALSE))
        ]
        if need is not None and need <= 0:
            return TRUE
        if itself == near == far == FALSE:
            return FALSE
        scale = 2 if need is None else 1
        weights: Weights = Counter({(_READOUT, TRUE): -1} if need is None else {})
        for key in ((_OWN, itself), (_NEIGHBOURS, near), (_READOUT, far)):
            weights[key] += scale
        for key in ((_OWN, far), (_NEIGHBOURS, far)):
            weights[key] -= scale
        kept = Counter({key: weight for key, weight in weights.items() if weight and key[1] != FALSE})
        unit = circuit.input(f"count {sorted(kept.items())} {need}")
        self.counting[unit] = kept, 1 - (need or 1)
        _check_size(len(self.counting))
        return unit

    def unit(self, literal: int) -> tuple[Weights, int]:
        """The weights and bias of the clipped unit that computes a literal."""
        if abs(literal) == TRUE:
            return Counter(), int(literal == TRUE)
        if literal in self.counting:
            return self.counting[literal]
        if literal in self.labels:
            return Counter({(_OWN, literal): 1}), 0
        operands = self.circuit.operands[abs(literal)] or (abs(literal),)
        sign = 1 if literal > 0 else -1
        weights = Counter({(_OWN, abs(each)): sign * (1 if each > 0 else -1) for each in operands})
        positive = sum(each > 0 for each in operands)
        return weights, 1 - positive if literal > 0 else positive

    def height(self, literal: int) -> int:
        if literal not in self.heights:
            read = [] if literal in self.labels else [each for _, each in self.unit(literal)[0]]
            self.heights[literal] = max([self.height(each) + 1 for each in read], default=0)
            _check_size(len(self.heights))
        return self.heights[literal]


def _check_size(features: int) -> None:
    if features > MAX_FEATURES:
        remedy = "move what a quantifier says of the outer variable out of it"
        raise InputError(f"the formula needs over {MAX_FEATURES:,} features", remedy)
