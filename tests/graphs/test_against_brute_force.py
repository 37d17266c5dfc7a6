from itertools import permutations
from random import Random

import networkx
import pytest

from nesyformal import FOC2, GradedModal, GraphNetwork, encode
from tests.graphs import oracle
from tests.graphs.support import comparison_of, decided, enclosure, lanes, plain


@pytest.mark.parametrize("seed", range(50))
def test_gates_enclose_the_network_at_every_precision(seed):
    random = Random(seed)
    spec, size = oracle.network(random), random.randint(1, 4)
    network = GraphNetwork(**spec, one_hot=seed % 3 == 0)
    comparison = comparison_of(network, size, max_nodes=size, self_loops=seed % 4 == 0)
    inputs = comparison.question.inputs
    samples = [list(map(random.randrange, inputs.radices(size))) for _ in range(20)]
    structures = [inputs.structure(size, digits) for digits in samples]
    expected = [oracle.classes(spec, *plain(structure)) for structure in structures]
    assert [list(map(network.output.accepts, network.features(each))) for each in structures] == expected
    truth = sum(classes[0] << number for number, classes in enumerate(expected))
    for levels in (2, 7, 16):
        surely, possibly = enclosure(comparison, levels, samples)
        assert surely & ~truth == 0
        assert truth & ~possibly == 0


@pytest.mark.parametrize("seed", range(30))
def test_compiled_networks_compute_their_formula(seed):
    random, guarded = Random(seed), seed % 3 == 0
    text, holds = oracle.formula(random, 4, guarded=guarded)
    network = encode("gnn", (GradedModal if guarded else FOC2)(f"({text})"), labels=oracle.LABELS)
    assert not (guarded and network.has_readout)
    for size in (1, 2, 3, 4, 5, 6):
        graph = networkx.gnp_random_graph(size, random.random(), seed)
        for node in graph:
            graph.nodes[node].update({name: random.random() < 0.5 for name in oracle.LABELS})
            if guarded and random.random() < 0.3:
                graph.add_edge(node, node)
        near, marks = oracle.from_networkx(graph)
        assert network.classify(graph) == {node: holds(near, marks, {"x": node}) for node in graph}
    assert decided(network, f"({text})", max_nodes=4, self_loops=guarded).verdict == "proved"


@pytest.mark.parametrize("seed", range(30))
def test_verdicts_and_least_sizes_match_brute_force(seed):
    random, labels = Random(seed), ("red",)
    options = {"self_loops": seed % 5 == 0}
    bound = 2 if options["self_loops"] else 3
    every = [graph for size in range(1, bound + 1) for graph in oracle.graphs(size, labels, **options)]
    spec = oracle.network(random, labels)
    computed = [oracle.classes(spec, *graph) for graph in every]

    def wrong_sizes(holds):
        return [
            len(near)
            for (near, marks), classes in zip(every, computed)
            if classes != [holds(near, marks, {"x": node}) for node in range(len(near))]
        ]

    # The closest of several formulas is often right, or wrong only on the larger graphs.
    candidates = [oracle.formula(random, 2, labels=labels) for _ in range(12)]
    text, holds = min(candidates, key=lambda candidate: len(wrong_sizes(candidate[1])))
    result = decided(GraphNetwork(**spec), f"({text})", max_nodes=bound, **options)
    assert result.verdict == ("refuted" if wrong_sizes(holds) else "proved")
    assert f"1 to {bound} nodes" in result.bound
    if result.counterexample:
        graph = result.counterexample.graph
        (near, marks), node = oracle.from_networkx(graph), graph.graph["node"]
        assert oracle.classes(spec, near, marks)[node] != holds(near, marks, {"x": node})
        assert len(graph) == min(wrong_sizes(holds))


@pytest.mark.parametrize(
    ("size", "labels", "one_hot", "self_loops"),
    [
        (4, ["a"], False, False),
        (3, ["a", "b"], False, True),
        (4, ["a", "b", "c"], True, False),
        (5, [], False, False),
    ],
)
def test_symmetry_breaking_keeps_a_copy_of_every_rooted_graph(size, labels, one_hot, self_loops):
    network = GraphNetwork(labels, [], {"weights": [0] * len(labels)}, one_hot)
    comparison = comparison_of(network, size, max_nodes=size, self_loops=self_loops)
    inputs = comparison.question.inputs
    every, slots = list(inputs.every(size)), inputs.slots(size)
    (kept,) = comparison.circuit.evaluate(
        [inputs.canonical(comparison.circuit, size)], *lanes(comparison, every)
    )
    canonical = [digits for number, digits in enumerate(every) if kept >> number & 1]
    covered = set()
    for rest in permutations(range(1, size)):
        moved = [slots.index((what, tuple(sorted((0, *rest)[e] for e in ends)))) for what, ends in slots]
        covered |= {tuple(digits[position] for position in moved) for digits in canonical}
    assert covered == set(every)
    assert len(canonical) < 0.7 * len(every)


@pytest.mark.parametrize("seed", range(20))
def test_entailment_matches_brute_force(seed):
    random, labels = Random(seed), ("red",)
    spec, (text, holds) = oracle.network(random, labels), oracle.formula(random, 2, labels=labels)
    sign = random.choice(["->", "|"])
    expected = all(
        oracle.CONNECTIVES[sign](accepted, holds(near, marks, {"x": node}))
        for size in (1, 2, 3)
        for near, marks in oracle.graphs(size, labels)
        for node, accepted in enumerate(oracle.classes(spec, near, marks))
    )
    result = decided(GraphNetwork(**spec), f"forall x: alpha(x) {sign} ({text})", "entails", max_nodes=3)
    assert bool(result) == expected


def test_a_planted_bug_in_a_compiled_network_is_found():
    text = "exists>=2 y: E(x, y) & exists>=5 x: E(y, x) & red(x)"
    table = encode("gnn", GradedModal(text)).to_table()
    biases = table["layers"][-1]["bias"]
    biases[biases.index(-4)] = -5
    graph = decided(
        GraphNetwork(["red"], table["layers"], table["output"]), text, max_nodes=8
    ).counterexample.graph
    assert len(graph) == 6 and max(degree for _, degree in graph.degree) == 5
