"""`classifier` on finite networks."""

from itertools import product
from random import Random

import pytest

import nesyformal
from nesyformal import Claim, Encoding, InputError, Network, Neuron, Theory

HELD = {"a": Neuron(held=True), "b": Neuron(held=True)}
FORMULAS = {"a & b": min, "a | b": max, "a": lambda a, b: a, "0": lambda a, b: 0}


def test_against_running_every_state(tmp_path):
    random, theories, expected = Random(0), [], []
    for number in range(30):
        rows = [[random.randint(-2, 2) for _ in range(5)] for _ in "hy"]
        neurons = {name: Neuron(row[4], dict(zip("abhy", row))) for name, row in zip("hy", rows)}
        states = set(product((0, 1), repeat=4))
        for _ in range(4):
            sums = {(x[:2], *(sum(w * v for w, v in zip(row, (*x, 1))) for row in rows)) for x in states}
            states = {(*inputs, int(h >= 0), int(y >= 0)) for inputs, h, y in sums}
        expected += [all(y == meaning(a, b) for a, b, _, y in states) for meaning in FORMULAS.values()]
        claims = [Claim("classifier", output="out", formula=formula) for formula in FORMULAS]
        encoding = Encoding(atoms={"y": "out"}, aggregation=random.choice(["union", "intersection"]))
        theories.append(tmp_path / f"{number}.toml")
        nesyformal.save_theory(Theory(Network(HELD | neurons), None, claims, encoding), theories[-1])
    assert list(map(bool, nesyformal.check(theories, proofs=tmp_path / "proofs"))) == expected
    assert 0 < sum(expected) < len(expected)
    assert [outcome.status for outcome in nesyformal.recheck(tmp_path / "proofs")] == ["checked"] * 120


@pytest.mark.parametrize(("output", "formula", "cause"), [("z", "a", "'z'"), ("y", "y", "not an input")])
def test_the_formula_reads_inputs_only(output, formula, cause):
    theory = Theory(
        Network(HELD | {"y": Neuron()}), None, [Claim("classifier", output=output, formula=formula)]
    )
    with pytest.raises(InputError, match=cause):
        nesyformal.check(theory)
