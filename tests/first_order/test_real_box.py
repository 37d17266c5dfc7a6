from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesyformal import Claim, InputError, Neuron, Theory
from nesyformal.catalogue import validate
from nesyformal.encodings.distributed import DistributedEncoding
from nesyformal.logic.first_order_reals import RealFirstOrder
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.runner.decide import decide

FLIP = {"f": {"matrix": [[-1]], "offset": [1]}}
# Every threshold and end below is a multiple of 1/4, so the eighths meet every case.
GRID = [Fraction(k, 8) for k in range(9)]
SENTENCES = {
    "forall x: P(x) -> Q(f(x))": lambda x, y, P, Q: not P(x) or Q(1 - x),
    "forall x: Q(x) | P(x)": lambda x, y, P, Q: Q(x) or P(x),
    "forall x, y: x <= y & P(x) -> P(y)": lambda x, y, P, Q: not (x <= y and P(x)) or P(y),
    "forall x, y: x = y -> (Q(x) <-> Q(y))": lambda x, y, P, Q: True,
    "forall x: x > 0.5 -> ~Q(x)": lambda x, y, P, Q: x <= 0.5 or not Q(x),
}


def checked(neurons, text, claim="neural-model", functions=FLIP):
    network = SmoothNetwork({"u": Neuron(held=True), **neurons}, ranges={"u": [0, 1]})
    encoding = DistributedEncoding(
        {"u": ["u"], "t": ["t"]}, {"p": "P(u)", "q": "Q(t)"}, aggregation="intersection"
    )
    theory = Theory(network, RealFirstOrder(text, [[0, 1]], functions), claim, encoding)
    validate(theory)
    return decide(theory, theory.claims[0])


cuts = st.tuples(st.sampled_from([1, -1]), st.sampled_from([Fraction(k, 4) for k in range(-1, 5)]))


@settings(max_examples=50)
@given(st.sampled_from(list(SENTENCES)), cuts, cuts, st.sampled_from([(-1, 1), (1, 0), (1, 0.25), (1, -0.5)]))
def test_against_a_grid_that_meets_every_case(text, first, second, line):
    neurons = {
        "t": Neuron(line[1], {"u": line[0]}, "relu"),
        "p": Neuron(-first[0] * first[1], {"u": first[0]}),
        "q": Neuron(-second[0] * second[1], {"u": second[0]}),
    }
    said = {}
    for u in GRID:
        said.setdefault(("P", u), set()).add(first[0] * (u - first[1]) >= 0)
        said.setdefault(("Q", max(0, line[0] * u + line[1])), set()).add(second[0] * (u - second[1]) >= 0)
    result = checked(neurons, text)
    if any(len(values) > 1 for values in said.values()):
        assert result.verdict == "refuted" and "empty" in result.reason
        return

    def reader(name, free):
        return lambda x: min(said.get((name, x), {free}))

    instances = product(GRID, GRID, (False, True))
    expected = all(SENTENCES[text](x, y, reader("P", free), reader("Q", free)) for x, y, free in instances)
    assert result.verdict == ("proved" if expected else "refuted"), result.reason


NEURONS = {"t": Neuron(0, {"u": 1}, "linear"), "p": Neuron(), "q": Neuron()}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": "forall x: exists y: P(y)"}, "without quantifiers"),
        ({"functions": {"f": {"matrix": [[2]]}}}, "leaves the box"),
        ({"text": "P(2)"}, "leaves the box"),
        ({"neurons": NEURONS | {"p": Neuron(0, {"p": 1})}}, "without cycles"),
        ({"neurons": NEURONS | {"t": Neuron(0, {"u": 1}, "sigmoid")}}, "linear, relu and step"),
        ({"claim": Claim("entails", formula="forall x: R(x)")}, "outside the vocabulary"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(InputError, match=message):
        checked(**{"neurons": NEURONS, "text": "forall x: P(x)", **changes})
