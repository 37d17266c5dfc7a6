"""Wide sums: splitting on inputs, successor tables, and the energy of symmetric weights."""

import json
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy
import pytest

import nesyformal
from nesyformal import Claim, Network, Neuron, Theory
from nesyformal.circuit import FALSE, TRUE, Circuit, at_least, cases
from nesyformal.circuit.gates import substitution
from nesyformal.claims.finite.energy import energy_period
from nesyformal.errors import InvalidArgument
from nesyformal.evidence import boolean
from nesyformal.obligations import Evidence, Unsatisfiable


@pytest.mark.parametrize("scale", [1, 2**70])
def test_cases_are_exactly_the_true_rows(monkeypatch, scale):
    monkeypatch.setattr(cases, "compiled", lambda kernel: kernel)
    monkeypatch.setattr(cases, "_SLICE", 60)
    draw = random.Random(scale)
    for _ in range(12):
        circuit = Circuit()
        inputs = [circuit.input(str(position)) for position in range(9)]
        literals = list(inputs)
        for _ in range(3):
            terms = [(draw.randint(-5, 5) * scale + draw.randint(-1, 1), each) for each in literals]
            literals.append(at_least(circuit, terms, draw.randint(-3, 3) * scale))
        image = substitution(inputs[:2], [draw.choice([TRUE, FALSE]), -inputs[2]])
        root = circuit.rewrite(circuit.differ(*literals[-2:]), image, keep_sums=True)
        order = draw.sample(inputs, len(inputs))
        found = [case for case in cases.true_cases(circuit, root, order) if case is not None]
        for row in map(bytes, product([0, 1], repeat=len(order))):
            assert sum(map(row.startswith, found)) == circuit.evaluate([root], dict(zip(order, row)))[0]


@pytest.mark.parametrize("order", [[], ["3", "3", "unknown"]])
def test_no_order_of_cases_hides_a_true_row(order):
    circuit = Circuit()
    terms = [(2**position, circuit.input(str(position))) for position in range(10)]
    one_row = circuit.all_of((at_least(circuit, terms, 601), -at_least(circuit, terms, 602)))
    with pytest.raises(InvalidArgument):
        boolean.verify(Unsatisfiable(circuit, one_row), Evidence({"method": "cases", "order": order}))


def cycle_lengths(weights, biases):
    """Of x' = step(Wx + b) on 0 and 1: how many states lie on cycles of each length."""
    size = len(biases)
    states = numpy.arange(2**size)[:, None] >> numpy.arange(size) & 1
    table = (states @ weights.T + biases >= 0) @ (1 << numpy.arange(size))
    power = table
    for _ in range(size):
        power = power[power]
    lengths = Counter()
    for start in set(power.tolist()):
        state, length = table[start], 1
        while state != start:
            state, length = table[state], length + 1
        lengths[length] += 1
    return lengths


def test_energy_period_against_cycles_and_eigenvalues():
    draw = numpy.random.default_rng(0)
    for trial in range(300):
        factor = draw.integers(-2, 3, (draw.integers(1, 6), 5))
        weights, biases = factor.T @ factor, draw.integers(-4, 5, 5)
        weights[tuple(draw.integers(0, 5, 2))] -= trial % 3
        neurons = {
            f"x{i}": Neuron(Fraction(int(bias), 3), {f"x{j}": Fraction(int(w), 3) for j, w in enumerate(row)})
            for i, (bias, row) in enumerate(zip(biases, weights))
        }
        period = energy_period(Network(neurons), range(5))
        if (weights != weights.T).any():
            assert period is None
        else:
            assert period == (1 if numpy.linalg.eigvalsh(weights)[0] > -1e-9 else 2)
            assert max(cycle_lengths(weights, biases)) <= period


@pytest.mark.parametrize("symmetric", [False, True])
def test_limits_of_a_dense_network(symmetric):
    weights = numpy.random.default_rng(1).integers(-99, 100, (15, 15))
    weights += symmetric * weights.T
    biases = -weights.sum(axis=1) // 2
    found, lengths = nesyformal.limits(Network.from_arrays(weights, biases)), cycle_lengths(weights, biases)
    assert found.fixed_points == lengths.pop(1, 0)
    assert found.cycles == {length: states // length for length, states in lengths.items()} != {}


def test_a_large_hebbian_network_converges_only_with_its_diagonal(tmp_path):
    patterns = numpy.random.default_rng(2).choice([-1, 1], (3, 40))
    for name, diagonal in (("kept", 0), ("dropped", 3)):
        weights = patterns.T @ patterns - diagonal * numpy.eye(40, dtype=int)
        network = Network.from_arrays(2 * weights, -weights.sum(axis=1))
        (tmp_path / f"{name}.json").write_text(json.dumps(network.to_table()))
        (tmp_path / f"{name}.toml").write_text(
            f'network.file = "{name}.json"\n[[claims]]\nkind = "converges"'
        )
    results = nesyformal.check(tmp_path, proofs=tmp_path / "proofs")
    assert [result.verdict for result in results] == ["refuted", "proved"]

    (path,) = tmp_path.glob("proofs/**/dropped/*.cert.json")
    forged = {"verdict": "proved", "argument": {"energy": True}, "evidence": []}
    path.write_text(json.dumps(json.loads(path.read_text()) | forged))
    assert [outcome.status for outcome in nesyformal.recheck(tmp_path / "proofs")] == ["invalid", "checked"]


def test_symmetric_weights_bound_the_limit_states_of_a_large_core():
    """Each neuron copies the AND of its neighbours, so a false one spreads along the whole path."""
    size = 300
    neurons = {
        "x0": Neuron(-2, {"x0": 1, "x1": 1}),
        f"x{size}": Neuron(-2, {f"x{size}": 1, f"x{size - 1}": 1}),
    }
    neurons |= {f"x{k}": Neuron(-3, {f"x{k + d}": 1 for d in (-1, 0, 1)}) for k in range(1, size)}
    neurons["ends"] = Neuron(formula=f"x0 <-> x{size}")
    claims = [Claim("entails", formula="ends"), Claim("entails", formula="x0")]
    results = nesyformal.check(Theory(Network(neurons), claims=claims))
    assert [result.verdict for result in results] == ["proved", "refuted"]
