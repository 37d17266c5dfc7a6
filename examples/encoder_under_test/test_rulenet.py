"""Guards rulenet.py. Run `pytest` in this folder."""

from rulenet import compile_rules

from nesyformal import Network, Program, Theory
from nesyformal.testing import assert_proved, check_encoder


def encode(program):
    rules = [(rule.head, rule.positive, rule.negative) for rule in program.rules]
    weights, biases = compile_rules(program.atoms, rules)
    units = [f"rule {number + 1}" for number in range(len(rules))]
    return Network.from_arrays(weights, biases, [*program.atoms, *units], hidden=units, steps=2)


def test_the_network_computes_the_consequences():
    check_encoder(encode)


def test_an_acyclic_program_settles_on_its_model():
    check_encoder(encode, "acyclic", claims=["converges", "semantic-encoding"])


def test_the_rules_that_we_ship():
    rules = Program("bird. penguin. abnormal :- penguin. flies :- bird, not abnormal.")
    assert_proved(Theory(encode(rules), rules, ["one-step", "semantic-encoding"]))
