"""Banded networks against the corners of their band, where every extreme input is reached."""

import json
import re
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from nesyformal import Encoding, InputError, Program, Propositional, Theory, encode
from nesyformal.networks.smooth_exact import input_needed, sigmoid_bounds
from tests.finite import oracle
from tests.smooth import reals


def random_banded(random):
    activation, band = random.choice([("tanh", "0.5"), ("tanh", "0.9"), ("sigmoid", "0.8")])
    names, size = ["a", "b", "c"], random.choice([1, 3, 6, 12])
    neurons = {}
    for name in names:
        weights = {
            source: size * random.choice([-2, -1, 1, 2])
            for source in random.sample(names, random.randint(0, 2))
        }
        centre = Fraction(-sum(weights.values()), 2) if activation == "sigmoid" else 0
        bias = centre + Fraction(size * random.choice([-5, -3, 0, 3, 5]), 2)
        held = random.random() < 0.15
        neurons[name] = {
            "activation": activation,
            **({"held": True} if held else {"bias": str(bias), "weights": weights}),
        }
    low, edge = (-1 if activation == "tanh" else 0), float(band)
    table = {"neurons": neurons, "band": band, "slope": random.choice([1, "1/2", 2])}
    return table, [low, low + 1 - edge, edge, 1]


def test_verdicts_match_the_corners_of_random_bands():
    seen = Counter()
    for seed in range(150):
        table, corners = random_banded(Random(seed))
        names, network = list(table["neurons"]), reals.network(table)

        def signs(state, corners=corners):
            return {name: value >= corners[2] for name, value in state.items()}

        following, leaks = {}, False
        for state in reals.grid(names, corners):
            after = reals.update(table, state)
            leaks |= any(corners[1] < value < corners[2] for value in after.values())
            leaks |= following.setdefault(tuple(signs(state).values()), signs(after)) != signs(after)
        result = reals.verdict(Theory(network), "band-invariant")
        assert result.verdict == ("refuted" if leaks else "proved"), seed
        converges = reals.verdict(Theory(network), "converges")
        seen[leaks, converges.verdict] += 1
        if leaks:
            start, after = result.counterexample.states
            assert reals.is_run(table, [start, after])
            assert any(corners[1] < value < corners[2] for value in after.values())
            assert converges.verdict != "proved"
            continue

        def step(state, following=following):
            return following[tuple(state.values())]

        limit = oracle.periodic(step, oracle.interpretations(names))
        assert bool(converges) == all(step(state) == state for state in limit), seed
        if not converges:
            cycle = converges.counterexample.states
            assert reals.is_run(table, cycle)
            assert signs(reals.update(table, cycle[-1])) == signs(cycle[0]) != signs(cycle[1])
        cubes = [" & ".join("~" * (not true) + name for name, true in state.items()) for state in limit]
        encodes = reals.verdict(Theory(network, Propositional(" | ".join(cubes))), "semantic-encoding")
        assert encodes and table["band"] in encodes.assumptions[0]
        fewer = reals.verdict(Theory(network), "entails", formula=" | ".join(cubes[1:]) or "false")
        assert signs(fewer.counterexample.states[0]) == fewer.counterexample.interpretation == limit[0]
    assert len(seen) == 4 and min(seen.values()) >= 3, seen


@pytest.mark.parametrize("z", ["0", "1e-12", "-1e-9", "0.5", "-3", "40", "99.5", "-100", "1e6"])
def test_sigmoid_bounds_hold_against_its_power_series(z):
    z = Fraction(z)
    low, high = sigmoid_bounds(z.numerator, z.denominator)
    term = series = Fraction(1)
    for n in range(1, 500):
        series += (term := term * min(abs(z), 120) / n)
    value = series / (1 + series) if z >= 0 else 1 / (1 + series)
    assert low <= value * 10**40 <= high <= low + 3


def test_the_edge_of_the_band_is_decided_far_beyond_floats():
    two_ln_3 = Decimal("2.19722457733621938279049047384505")
    assert 0 < 4 * input_needed("tanh", Fraction(1, 2)) - Fraction(two_ln_3) < 1e-31
    for weight, expected in [
        ("2.197224577336219382790491", "proved"),
        ("2.197224577336219382790490", "refuted"),
    ]:
        network = encode("cilp", Program("a :- a."), a_min="1/2", weight=weight)
        assert reals.verdict(Theory(network), "band-invariant").verdict == expected


def test_a_band_that_is_too_narrow_gives_unknown_and_says_why():
    program = Program("a :- b, not c. b. c :- a, c.")
    table = encode("cilp", program).to_table() | {"band": "0.9999"}
    for kind in ("one-step", "neural-model", "semantic-encoding", "converges", "theorem-4.1"):
        result = reals.verdict(Theory(reals.network(table), program), kind)
        assert result.verdict == "unknown" and "band is not invariant" in result.reason, kind


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_the_band_that_is_advised_gives_a_proof(activation):
    neuron = {"activation": activation, "weights": {"a": 8}, "bias": -4 * (activation == "sigmoid")}
    table, program = {"neurons": {"a": neuron}}, Program("a :- a.")
    advice = reals.verdict(Theory(reals.network(table | {"band": "0.9999999"}), program), "one-step").reason
    band = re.search(r"band = ([\d.]+)", advice)[1]
    assert reals.verdict(Theory(reals.network(table | {"band": band}), program), "one-step")


def test_a_step_unit_that_sees_inside_the_band_is_not_trusted():
    neurons = {"x": {"activation": "tanh", "held": True}, "y": {"bias": "-0.75", "weights": {"x": 1}}}
    network = reals.network({"neurons": neurons, "band": "0.5"})
    assert reals.verdict(Theory(network), "band-invariant").verdict == "refuted"
    found = reals.verdict(Theory(network), "entails", formula="x -> y").counterexample
    assert 0.5 <= found.states[0]["x"] < 0.75


def test_a_rare_failure_is_found_through_a_leaking_band():
    body = ", ".join(f"x{n}" if n % 2 else f"not x{n}" for n in range(40))
    inputs = [f"x{n}" for n in range(40)]
    table = encode("cilp", Program(f"y :- {body}. y :- x1, x2.", inputs=inputs)).to_table() | {"band": "0.9"}
    result = reals.verdict(Theory(reals.network(table), Program("y :- x1, x2.")), "one-step")
    assert result.verdict == "refuted" and reals.is_run(table, result.counterexample.states)
    json.dumps(result.to_json())


def test_renaming_and_intersection_carry_over():
    network = encode("cilp", Program("a. b :- a."))
    encoding = Encoding({"a": "P", "b": "Q"}, aggregation="intersection")
    assert reals.verdict(Theory(network, Propositional("P & Q"), encoding=encoding), "semantic-encoding")
    network = encode("cilp", Program("a :- a. b."))
    result = reals.verdict(Theory(network, Propositional("Q"), encoding=encoding), "neural-model")
    assert "M_N is empty" in result.reason


@pytest.mark.parametrize(
    ("settings", "neuron", "message"),
    [
        ({"band": 1}, {}, "band is 1"),
        ({"band": "0.4"}, {"activation": "sigmoid"}, "above 0.5"),
        ({"slope": 0}, {}, "positive slope"),
        ({"band": "0.5"}, {"activation": "linear", "weights": {"x": 2}}, "unbounded"),
        ({"ranges": {"x": [0, 1]}}, {"activation": "relu", "weights": {"x": 2}}, "can reach 2"),
        ({"ranges": {"x": [-1, 1]}, "band": "0.5"}, {"activation": "relu"}, "never negative"),
        ({"ranges": {"y": [0, 1]}}, {}, "unknown neuron"),
        ({"ranges": {"x": 3}}, {}, "no interval"),
        ({}, {"activation": "tahn"}, "did you mean 'tanh'"),
        ({}, {"activation": "linear", "held": True}, "no bounds"),
        ({}, {"values": [0, 1]}, "only step and held"),
    ],
)
def test_bad_networks_are_named(settings, neuron, message):
    with pytest.raises(InputError, match=message):
        reals.network({"neurons": {"x": {"activation": "tanh", **neuron}}, **settings})
