from itertools import permutations
from random import Random

import networkx
import pytest

from nesyformal import Claim, GraphNetwork, Theory
from nesyformal.claims.structures import sweep
from nesyformal.claims.structures.classifier import Question
from tests.graphs import oracle
from tests.graphs.support import plain


def question(network, text, **options):
    claim = Claim("classifier", formula=text, **options)
    return Question(Theory(network, None, [claim]), claim)


def test_every_graph_of_the_atlas_has_a_copy():
    listed = {}
    for matrix in sweep.unlabelled_graphs(6, False):
        listed.setdefault(tuple(sorted(matrix.sum(0))), []).append(networkx.from_numpy_array(matrix))
    for graph in (graph for graph in networkx.graph_atlas_g() if len(graph) == 6):
        alike = listed[tuple(sorted(degree for _, degree in graph.degree))]
        assert any(networkx.is_isomorphic(graph, other) for other in alike)


def up_to_renaming(near, marks):
    return min(
        [(sorted(marks[u]), sorted(order.index(v) for v in near[u])) for u in order]
        for order in permutations(range(len(near)))
    )


@pytest.mark.parametrize("seed", range(40))
def test_it_finds_a_copy_of_every_faulty_graph(seed, monkeypatch):
    random, labels = Random(seed), oracle.LABELS[: 1 + seed % 2]
    monkeypatch.setattr(sweep, "_CELLS", random.choice([30, 2**19]))
    one_hot, self_loops = seed % 4 == 1, seed % 3 == 0
    size = 2 if self_loops or (len(labels) == 2 and not one_hot) else 3
    spec = oracle.network(random, labels, grain=random.choice([1, 3, 10, 10**9]))
    text, holds = oracle.formula(random, 3, labels=labels)
    asked = question(
        GraphNetwork(**spec, one_hot=one_hot), f"({text})", max_nodes=size, self_loops=self_loops
    )
    faulty = {
        str(up_to_renaming(near, marks))
        for near, marks in oracle.graphs(size, labels, one_hot, self_loops)
        if oracle.classes(spec, near, marks) != [holds(near, marks, {"x": node}) for node in range(size)]
    }
    found = [plain(asked.inputs.structure(size, digits)) for digits in asked.failing(size)]
    assert {str(up_to_renaming(*graph)) for graph in found} == faulty


@pytest.mark.parametrize("activation", ["identity", "step"])
@pytest.mark.parametrize(
    ("weight", "bias", "right"),
    [
        ("0.1", "-0.3", True),
        (0.1, "-0.30000000000000002", False),
        ("1e200", "-3e200", True),
        ("1e-400", "-3e-400", True),
    ],
)
def test_rounding_hides_no_fault_and_makes_none(weight, bias, right, activation):
    """As floats, 3 × 0.1 - 0.30000000000000002 is not negative."""
    layer = {"readout": [[weight]], "bias": [bias], "activation": activation}
    network = GraphNetwork(["red"], [layer], {"weights": [1], "bias": -(activation == "step")})
    assert right == (not list(question(network, "exists>=3 y: red(y)", max_nodes=3).failing(3)))
