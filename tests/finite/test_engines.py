"""Threshold gates, the simplifier, `limits`, shrinking and long cycles."""

from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nesyformal
from benchmarks.programs import noisy_network, random_program
from nesyformal import Claim, Network, Neuron, Program, Rule, Theory
from nesyformal.circuit import Circuit, at_least, tables, threshold
from nesyformal.engines.shapes import propose_shapes
from nesyformal.errors import InvalidArgument
from nesyformal.runner import limits
from nesyformal.search.finite import attractors
from tests.finite import oracle
from tests.finite.test_claims_against_brute_force import build, networks

weights = st.lists(st.integers(-9, 9) | st.sampled_from([100, -103, 98, 2**70]), max_size=6)


def table(circuit, root, inputs):
    return [
        circuit.evaluate([root], dict(zip(inputs, row)))[0] for row in product([0, 1], repeat=len(inputs))
    ]


def true_table(weights, bound):
    return [sum(w * x for w, x in zip(weights, row)) >= bound for row in product([0, 1], repeat=len(weights))]


@pytest.mark.parametrize("diagram_nodes", [0, 60])
@settings(max_examples=200)
@given(weights, st.integers(-20, 220))
def test_threshold_gates(diagram_nodes, weights, bound):
    circuit = Circuit()
    inputs = [circuit.input(str(position)) for position in range(len(weights))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threshold, "_DIAGRAM_NODES_PER_WEIGHT_BIT", diagram_nodes)
        assert table(circuit, at_least(circuit, zip(weights, inputs), bound), inputs) == true_table(
            weights, bound
        )


@settings(max_examples=150)
@given(weights, st.integers(-20, 220))
def test_every_accepted_witness_is_true_and_the_proposed_one_is_accepted(weights, bound):
    names = [f"x{position}" for position in range(len(weights))]
    network = Network(
        {name: Neuron(held=True) for name in names} | {"y": Neuron(-bound, dict(zip(names, weights)))}
    )
    *held, proposed = propose_shapes(network).split()
    for witness in {proposed, *(f"{count}/{heavy}" for count in range(-1, 8) for heavy in range(-1, 8))}:
        circuit = Circuit()
        bits = [circuit.input(name) for name in network.names]
        try:
            gate = network.next_bits(circuit, bits, " ".join([*held, witness]))[-1]
        except InvalidArgument:
            assert witness != proposed
        else:
            assert table(circuit, gate, bits[:-1]) == true_table(weights, bound)


@pytest.mark.parametrize(("runs", "many"), [(64, 1000), (1, 1)])
@settings(max_examples=100)
@given(networks(), st.integers(1, 4))
def test_limits(runs, many, neurons, steps):
    def step(state):
        return oracle.run(lambda x: oracle.update(neurons, x), state, steps)

    limit = oracle.periodic(step, oracle.all_states(neurons))
    periods = Counter(next(n for n in range(1, 999) if oracle.run(step, x, n) == x) for x in limit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attractors, "_RUNS", runs)
        patch.setattr(attractors, "_MANY_CYCLES", many)
        patch.setattr(limits, "run_tasks", lambda tasks, *_: enumerate(task() for task in tasks))
        found = nesyformal.limits(build(neurons, steps))
    assert (found.fixed_points, found.limit_states) == (periods[1], len(limit))
    assert found.cycles == {length: states // length for length, states in periods.items() if length > 1}


@settings(max_examples=20)
@given(st.lists(st.integers(-9, 9), min_size=16, max_size=16), st.integers(-20, 20))
def test_compiled_truth_tables(weights, bound):
    circuit = Circuit()
    inputs = [circuit.input(str(position)) for position in range(len(weights))]
    roots = [at_least(circuit, zip(weights, inputs), bound), -inputs[15], 1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_INTERPRETED_WORK", 0)
        blocks = list(tables.table_blocks(circuit, roots, inputs, circuit.cone(roots)))
    assert [values for _, values in blocks] == [
        circuit.evaluate(roots, lanes, 2**2**14 - 1) for lanes, _ in blocks
    ]


def counter(bits, saturating):
    neurons = {}
    for bit in range(bits):
        carry = " & ".join(["1", *(f"b{lower}" for lower in range(bit))])
        full = " & ".join(f"b{other}" for other in range(bits)) if saturating else "0"
        neurons[f"b{bit}"] = Neuron(formula=f"(b{bit} ^ ({carry})) | ({full})")
    return Network(neurons)


def test_long_runs():
    wraps, stops = nesyformal.check(
        [Theory(counter(15, full), claims=["converges"]) for full in (False, True)]
    )
    assert stops and wraps.counterexample.period == 2**15
    numbers = [sum(state[f"b{bit}"] << bit for bit in range(15)) for state in wraps.counterexample.states]
    assert numbers == [(numbers[0] + step) % 2**15 for step in range(1000)]


def test_counterexamples_are_minimal_and_distinct():
    names = [f"a{number}" for number in range(40)]
    network = Network(
        {name: Neuron(held=True) for name in names} | {"y": Neuron(-3, dict.fromkeys(names, 1))}
    )
    claims = [Claim(kind, counterexamples=3) for kind in ("one-step", "neural-model")]
    for result in nesyformal.check(Theory(network, Program("y :- a0, not a0."), claims)):
        starts = [each.states[0] for each in (result.counterexample, *result.more_counterexamples)]
        true = {frozenset(name for name in names if start[name]) for start in starts}
        assert [len(each) for each in true] == [3, 3, 3]


@pytest.mark.parametrize(("noise", "verdict"), [(0.001, "proved"), (0.02, "refuted")])
def test_dense_noise(noise, verdict):
    rules, _ = random_program(150, 150)
    table = noisy_network(150, rules, dense=noise)
    program = Program(
        Rule(
            f"a{head}",
            *(tuple(f"a{atom}" for atom, sign in body if sign == wanted) for wanted in (True, False)),
        )
        for head, body in rules
    )
    assert nesyformal.check(Theory(build(**table), program, ["one-step"]), timeout=60)[0].verdict == verdict


@pytest.mark.parametrize(("start", "verdict"), [("a0.", "proved"), ("", "refuted")])
def test_a_long_positive_loop_is_stable_only_with_a_fact(start, verdict):
    ring = "".join(f"a{k} :- a{(k + 1) % 1500}. a{(k + 1) % 1500} :- a{k}." for k in range(1500))
    program = Program(start + ring, "stable")
    theory = Theory(nesyformal.encode("core", program), program, ["semantic-encoding"])
    assert nesyformal.check(theory, timeout=60)[0].verdict == verdict
