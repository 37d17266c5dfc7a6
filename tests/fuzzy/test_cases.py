from fractions import Fraction

from nesyformal import Fuzzy, Network, Neuron
from tests.stochastic.test_against_brute_force import decided


def negations(last_bias):
    """Each y is 1 − x, on the degrees 0, 1/4, ..., 1, if the last bias is 1."""
    quarters, neurons = [Fraction(k, 4) for k in range(5)], {}
    for k in range(50):
        bias, weight = (last_bias, -last_bias) if k == 49 else (1, -1)
        neurons[f"x{k}"] = Neuron(held=True, values=quarters)
        values = [bias + weight * degree for degree in quarters]
        neurons[f"y{k}"] = Neuron(bias, {f"x{k}": weight}, "linear", values=values)
    return Network(neurons), Fuzzy("\n".join(f"x{k} | y{k}" for k in range(50)), "lukasiewicz")


def test_a_planted_bias_lowers_the_fidelity_by_just_that_much():
    assert decided(*negations(1), "neural-model")
    result = decided(*negations(Fraction(99, 100)), "fidelity", at_least=1)
    assert (result.verdict, result.value) == ("refuted", Fraction(99, 100))
    assert result.counterexample.states[0]["x49"] == 0
