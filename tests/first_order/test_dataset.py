from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesyformal import Claim, InputError, Network, Neuron, Theory
from nesyformal.logic.dataset import Dataset
from nesyformal.logic.knowledge import Source
from nesyformal.networks.feedforward import FeedForward
from nesyformal.tensor.builder import Builder
from tests.finite import oracle
from tests.finite.test_claims_against_brute_force import build
from tests.first_order import support

GATE = Network({"a": Neuron(held=True), "b": Neuron(held=True), "y": Neuron(-1, {"a": 1, "b": -1})})


def accuracy(network, data, at_least=1):
    return support.decide(Theory(network, data, Claim("fidelity", at_least=at_least)))


@settings(max_examples=60)
@given(st.data(), st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=1, max_size=6), st.integers(1, 2))
def test_finite_networks_against_simulation(data, rows, count):
    outputs = ["no", "yes"][-count:]
    neurons = {"a": {"held": True}, "b": {"held": True}}
    neurons |= support.step_units(data.draw, ["h"], ["a", "b"])
    neurons |= support.step_units(data.draw, outputs, ["a", "b", "h"])
    neurons["h"]["hidden"] = True
    limits = {(state["a"], state["b"]): state for state in support.limit_states(neurons)}
    right = sum([limits[a, b][name] for name in outputs] == [1 - y, y][-count:] for b, a, y in rows)
    result = accuracy(
        build(neurons), Dataset([row[:2] for row in rows], [row[2] for row in rows], ["b", "a"])
    )
    assert (result.value, bool(result)) == (Fraction(right, len(rows)), right == len(rows))
    if not result:
        (state,) = result.counterexample.states
        assert oracle.update(neurons, state) == state


@pytest.mark.parametrize("arithmetic", ["float32", "exact"])
@pytest.mark.parametrize("classes", [1, 3])
def test_trained_networks_against_numpy(arithmetic, classes):
    random = np.random.default_rng(classes)
    weights = random.integers(-4, 5, (classes, 4)).astype(float)
    examples, labels = random.integers(-8, 9, (1500, 4)) / 4, random.integers(0, max(classes, 2), 1500)
    builder = Builder(4)
    graph = builder.finish(builder.matmul(builder.input, weights.T), original=lambda x: x @ weights.T)
    outputs = ["cat", "dog", "eel"][:classes]
    network = FeedForward(graph, ["x[4]"], outputs, threshold=0, arithmetic=arithmetic)
    scores = examples @ weights.T
    share = Fraction(int(((scores.argmax(1) if classes > 1 else scores[:, 0] >= 0) == labels).sum()), 1500)
    data = Dataset(examples, [outputs[k] for k in labels] if classes > 1 else labels)
    assert accuracy(network, data, share).value == share and accuracy(network, data, share)
    assert accuracy(network, data, share + Fraction(1, 10**9)).verdict == "refuted"


def test_csv_as_spreadsheets_save_it():
    data = Dataset.from_csv(
        Source('"id", b, a, "class"\nfirst,0,1.0,TRUE\n\n,,,\nsecond,1,1,true\n'), "class", ["id"]
    )
    result = accuracy(GATE, data)
    assert result.value == Fraction(1, 2) and "line 5" in result.counterexample.broken[0]
    table = data.to_table()
    assert accuracy(GATE, Dataset.from_csv(Source(table["text"]), table["label"])).value == result.value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,class\n0,0,0", "line 1: the data has no columns named 'label'"),
        ("a,b,label\n0,0,0\n0,1", "line 3: the row has 2 cells"),
        ("a,b,label\n0,x,0", "line 2: could not convert"),
        ("a,b,label\n0,nan,0", "line 2: .* not finite"),
        ("a,b,label\n0,2,0", "line 2: the input 'b' never has the value 2"),
        ("a,b,label\n0,1,2", "line 2: the label '2' is no class"),
        ("a,c,label\n0,1,1", "no column for the input 'b'"),
        ("a,b,label\n", "at least one example"),
    ],
)
def test_bad_data(text, message):
    with pytest.raises(InputError, match=message):
        accuracy(GATE, Dataset.from_csv(Source(text)))


@pytest.mark.parametrize("text", ["B;A;LABEL;\n0;1;1;\n", "b\ta\tlabel\n0\t1\t1\n"])
def test_other_separators_and_letter_case(text):
    assert accuracy(GATE, Dataset.from_csv(Source(text)))


def test_a_decimal_means_what_it_spells_and_a_float_its_binary_value():
    builder = Builder(1)
    graph = builder.finish(builder.matmul(builder.input, np.ones((1, 1))))
    network = FeedForward(graph, ["x"], ["y"], threshold="0.3", arithmetic="exact")
    typed = Dataset.from_csv(Source("x,label\n0.3,1\n0.29999999999999999999,0\n"))
    floats = Dataset([[0.3]], [0])
    for data in (typed, floats):
        assert accuracy(network, data)
        assert accuracy(network, Dataset.from_csv(Source(data.to_table()["text"])))


@pytest.mark.parametrize("classes", [["dog"], ["cat", "dog"]])
def test_a_real_output_beside_the_classes_is_no_class(classes):
    builder = Builder(1)
    weights = np.array([[100.0, -1.0, 1.0]])[:, [0, *range(-len(classes), 0)]]
    graph = builder.finish(builder.matmul(builder.input, weights))
    network = FeedForward(graph, ["x"], ["weight", *classes], threshold=0, real_outputs=["weight"])
    assert accuracy(network, Dataset([[1.0], [-1.0]], [1, 0])).value == 1
