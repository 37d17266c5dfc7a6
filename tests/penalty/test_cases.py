"""A planted bug, and the commands on Hopfield networks."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nesyformal import (
    Fuzzy,
    InputError,
    Network,
    Neuron,
    Penalty,
    Propositional,
    StochasticNetwork,
    Theory,
    check,
    encode,
    extract,
    load_theory,
)
from tests.stochastic.test_against_brute_force import decided


def test_a_planted_weight_makes_a_spurious_minimum_among_200_neurons():
    knowledge = Penalty("\n".join(f"{200 - k}: x{k} <-> x{k + 1}" for k in range(199)))
    network = encode("hopfield", knowledge)
    assert decided(network, knowledge, "semantic-encoding")
    neurons = network.neurons | {"x199": replace(network.neurons["x199"], bias=1)}
    result = decided(StochasticNetwork(neurons, asynchronous=True), knowledge, "neural-model")
    assert [name for name, value in result.counterexample.states[0].items() if value] == ["x199"]


def test_a_long_plateau_is_crossed():
    knowledge = Penalty("\n".join(f"1: x{k} <-> x{k + 1}" for k in range(60)))
    assert decided(encode("hopfield", knowledge), knowledge, "semantic-encoding")
    assert decided(encode("hopfield", knowledge, ties="keep"), knowledge, "neural-model").verdict == "refuted"


def test_propositional_knowledge_has_weights_of_one():
    knowledge = Propositional("a | b\n~a | c")
    assert decided(encode("hopfield", knowledge), knowledge, "semantic-encoding")


@pytest.mark.parametrize(
    ("text", "claim"), [("2: A | B | C\n1: D -> B", "semantic-encoding"), ("2: A <-> B\n1: A & B", "energy")]
)
def test_extraction_says_whether_the_network_encodes_its_energy(text, claim):
    found = extract(encode("hopfield", Penalty(text)))
    assert (found.claim, "spurious" in str(found) or "not a model" in str(found)) == (
        claim,
        claim == "energy",
    )
    assert set(found.knowledge.atoms) == set(Penalty(text).atoms)


def test_a_synchronous_network_gives_penalty_logic_on_request():
    network = Network({"A": Neuron(2, {"B": -2}), "B": Neuron(1, {"A": -2})})
    assert str(extract(network, penalty=True).knowledge) == "2: A\n1: B\n2: ~A | ~B\n"


@given(st.lists(st.sampled_from([*'[]:,./-e019 Ab&|~()#"\n\t', "inf", "->", "1e999999999"])).map("".join))
def test_the_parsers_give_knowledge_or_a_located_error(text):
    for logic in (Penalty, Fuzzy):
        try:
            knowledge = logic(text)
        except InputError as error:
            assert error.line
        else:
            assert str(logic(str(knowledge))) == str(knowledge)


def test_penalty_knowledge_beside_a_graph_network_is_bad_input():
    network = load_theory(Path(__file__).parents[2] / "theories/graphs/mean_for_sum.toml").network
    with pytest.raises(InputError, match="cannot be claimed"):
        check(Theory(network, Penalty("1: red"), ["neural-model"]))
