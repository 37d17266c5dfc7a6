"""Planted bugs, large networks and bad input."""

from fractions import Fraction
from pathlib import Path

import pytest

import nesyformal
from nesyformal import InputError, Network, Neuron, Program, Propositional, StochasticNetwork, TableEncoding
from tests.stochastic.test_against_brute_force import decided

THEORIES = Path(__file__).parents[2] / "theories"


@pytest.mark.parametrize("area", ["penalty", "fuzzy", "stochastic"])
def test_the_theories_check_and_recheck(area, tmp_path):
    assert all(result.as_expected for result in nesyformal.check(THEORIES / area, proofs=tmp_path))
    statuses = {outcome.status for outcome in nesyformal.recheck(tmp_path)}
    assert statuses == ({"checked", "solver-trusted"} if area == "fuzzy" else {"checked"})


def guarded_outputs(leak=0):
    """Each output may fire only when its input does. The last one fires anyway with the probability `leak`."""
    neurons = {}
    for k in range(60):
        neurons[f"x{k}"] = Neuron(held=True)
        neurons[f"gate{k}"] = Neuron(-1, {f"x{k}": 1}, hidden=True)
        neurons[f"y{k}"] = Neuron(leak if k == 59 else 0, {f"gate{k}": "0.7"}, "bernoulli")
    return StochasticNetwork(neurons), Propositional("\n".join(f"y{k} -> x{k}" for k in range(60)))


def test_a_planted_leak_of_one_in_a_billion_is_found():
    assert decided(*guarded_outputs(), "semantic-encoding")
    state = decided(*guarded_outputs("1e-9"), "neural-model").counterexample.states[0]
    assert (state["x59"], state["y59"]) == (0, 1)
    result = decided(guarded_outputs("1e-9")[0], Propositional("y59 -> x59"), "fidelity", at_least=1)
    assert (result.verdict, result.value) == ("refuted", 1 - Fraction(1, 2 * 10**9))


def test_a_large_network_is_not_taken_for_the_operator_of_a_program():
    """Its limit states are at rest, as T_P of this program is everywhere, but it has only one."""
    network = StochasticNetwork({f"a{k}": Neuron(-1) for k in range(210)}, asynchronous=True)
    program = Program("".join(f"a{k} :- a{k}.\n" for k in range(210)))
    assert decided(network, program, "semantic-encoding").verdict == "refuted"


def test_a_large_network_without_an_energy_is_refuted_by_a_trap():
    neurons = {"a": Neuron(-1, {"b": 1}), "b": Neuron(0, {"a": -1})}
    neurons |= {f"c{k}": Neuron(-1, {f"c{(k + 1) % 40}": 1}) for k in range(40)}
    result = decided(StochasticNetwork(neurons, asynchronous=True), Propositional("a | b"), "neural-model")
    assert result.counterexample.details["states_in_class"] == 4


def test_fidelity_is_refuted_when_no_state_stands_for_anything():
    encoding = TableEncoding(otherwise="empty")
    theory = nesyformal.Theory(
        Network({"a": Neuron()}), Propositional("p"), [nesyformal.Claim("fidelity", at_least=1)], encoding
    )
    (result,) = nesyformal.check(theory)
    assert result.verdict == "refuted" and "empty" in result.reason


def test_a_boolean_network_may_update_asynchronously(tmp_path):
    (tmp_path / "swap.bnet").write_text("a, b & c\nb, a\nc, 1\n")
    theory = tmp_path / "theory.toml"
    theory.write_text('[network]\ntype = "asynchronous"\nfile = "swap.bnet"\n[[claims]]\nkind = "converges"')
    assert nesyformal.check(theory)[0]
    assert (nesyformal.limits(theory).attractors, nesyformal.limits(tmp_path / "swap.bnet").attractors) == (
        2,
        3,
    )


NEURON = '[network.neurons]\nA = { activation = "logistic" }\n'
KNOWLEDGE = '[knowledge]\nlogic = "{}"\ntext = """\n{}\n"""\n'.format
FIDELITY = '[[claims]]\nkind = "fidelity"\nat_least = 0.5\n'


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (KNOWLEDGE("penalty", "1: A\nA | B"), 5, "no weight"),
        (KNOWLEDGE("penalty", "-1: A"), 4, "negative"),
        (KNOWLEDGE("penalty", "1,5: A"), 4, "not a number"),
        (KNOWLEDGE("penalty", "nan: A"), 4, "not a number"),
        (KNOWLEDGE("penalty", "1e999999999: A"), 4, "digits"),
        (KNOWLEDGE("penalty", "1: A\ninf: B") + '[network]\nencoder = "markov-logic"\n', 5, "infinite"),
        (KNOWLEDGE("fuzzy", "[0,4, 0,5]: A"), 4, "malformed"),
        (KNOWLEDGE("fuzzy", "0.5: A"), 4, "malformed"),
        (KNOWLEDGE("fuzzy", "[0.6, 0.5]: A"), 4, "not an interval"),
        (KNOWLEDGE("fuzzy", "[0, 1]: A &"), 4, "ends after"),
        (KNOWLEDGE("fuzzy", "A") + 'sat_agg = "sum"\n', 6, "sat_agg"),
        (KNOWLEDGE("fuzzy", "A") + 'connectives = "gödl"\n', 6, "connectives"),
        ('[network]\ntype = "asynchronous"\nties = "flip"\n' + NEURON, 3, "ties"),
        ('[network]\ntype = "asynchronous"\ntemperature = 0\n' + NEURON, 3, "temperature"),
        ('[network]\ntype = "asynchronous"\nbase = 1\n' + NEURON, 3, "base"),
        ('[network]\ntype = "asynchronous"\nfile = "theory.toml"\n', 3, "at random"),
        (NEURON + 'B = { weights = { "A & C" = 1 } }\n', 3, "unknown neuron 'C'"),
        (NEURON + KNOWLEDGE("penalty", "1: A") + FIDELITY + "initial = { A = 2 }\n", 8, "no distribution"),
        (NEURON + KNOWLEDGE("penalty", "1: A") + FIDELITY + "initial = { a = 1 }\n", 8, "unknown neuron"),
        (
            '[network.neurons]\nA = { weights = { B = 1 } }\nB = {}\n[[claims]]\nkind = "global-minima"',
            4,
            "differ",
        ),
    ],
)
def test_bad_input_is_located(text, line, cause, tmp_path):
    (tmp_path / "theory.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause) as caught:
        nesyformal.load_theory(tmp_path / "theory.toml")
    assert caught.value.line == line and caught.value.remedy
