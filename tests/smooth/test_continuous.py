"""Networks without a band, against long runs in plain floats."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from nesyformal import Encoding, FirstOrder, InputError, Neuron, Program, Propositional, SmoothNetwork, Theory
from nesyformal.catalogue import judge_of, validate
from nesyformal.context import Context
from nesyformal.errors import InvalidArgument, confirm
from nesyformal.networks.smooth_arrays import Arrays
from nesyformal.networks.smooth_exact import Enclosures
from nesyformal.runner.decide import decide, engine_of
from nesyformal.theory import Claim
from tests.smooth import reals


def random_table(random, activations=("tanh", "tanh", "sigmoid", "step")):
    names, size = ["a", "b", "c"][: random.randint(2, 3)], random.choice([0.4, 1, 3])
    neurons = {
        name: {
            "activation": random.choice(activations),
            "bias": f"{random.uniform(-1, 1):.3f}",
            "weights": {source: f"{random.gauss(0, size):.3f}" for source in [*names, "h"]},
        }
        for name in names
    }
    return {"neurons": {**neurons, "h": {"held": True}}, "steps": random.choice([1, 1, 2])}


def random_state(random, table):
    return {
        name: random.randint(0, 1)
        if "activation" not in neuron or neuron["activation"] == "step"
        else random.random()
        for name, neuron in table["neurons"].items()
    }


def test_verdicts_agree_with_long_runs():
    seen = Counter()
    for seed in range(40):
        random = Random(seed)
        table = random_table(random)
        network, neurons = reals.network(table), table["neurons"]

        def truths(state, neurons=neurons):
            return tuple(
                state[name] >= (0 if neurons[name].get("activation") == "tanh" else 0.5) for name in neurons
            )

        ends = [reals.run(table, random_state(random, table), 150) for _ in range(8)]
        result = reals.verdict(Theory(network), "converges")
        seen["converges", result.verdict] += 1
        if result:
            assert all(reals.close(end, reals.run(table, end, table["steps"]), 1e-3) for end in ends), seed
        elif result.verdict == "refuted":
            cycle = result.counterexample.states
            assert reals.is_run(table, cycle) and reals.close(reals.update(table, cycle[-1]), cycle[0])
            assert not reals.close(reals.run(table, cycle[0], table["steps"]), cycle[0])

        reached = sorted({truths(reals.run(table, end, later)) for end in ends for later in range(4)})
        models = reached[seed % 3 == 0 :] + [(True,) * len(neurons)] * (seed % 3 == 1)
        text = " | ".join(
            " & ".join("~" * (not true) + name for name, true in zip(neurons, row)) for row in models
        )
        result = reals.verdict(Theory(network, Propositional(text)), "semantic-encoding")
        seen["encodes", result.verdict] += 1
        if result:
            assert set(reached) == set(models), seed
        elif result.verdict == "refuted":
            found = result.counterexample
            row = tuple(found.interpretation[name] for name in neurons)
            if found.states:
                assert (
                    row not in models and truths(reals.run(table, found.states[0], 20 * found.period)) == row
                )
            else:
                assert row in models and row not in reached, seed
    assert all(
        seen[kind, verdict] >= 3 for kind in ("converges", "encodes") for verdict in ("proved", "refuted")
    ), seen
    assert seen["converges", "unknown"] + seen["encodes", "unknown"] < 30, seen


def test_both_enclosures_hold_the_real_successor():
    for seed in range(60):
        random = Random(seed)
        table = random_table(random, tuple(reals.ACTIVATIONS)) | {"slope": random.choice(["0.3", 2])}
        network = reals.network(table)
        state = {name: round(value * 1024) / 1024 for name, value in random_state(random, table).items()}
        expected, row = reals.update(table, state), np.array([list(state.values())], float)
        assert list(network.run(list(state.values()), 1)) == pytest.approx(list(expected.values()), abs=1e-12)
        exact = Enclosures(network)
        lower, upper = Arrays(network).image(row, row)
        for (low, high), least, most in zip(exact.update(exact.point(row[0])), lower[0], upper[0]):
            assert (
                int(least * 2**30) * exact.grid
                <= low * 2**30
                <= high * 2**30
                <= int(most * 2**30) * exact.grid
            )
            assert most - least < 1e-8


def linear(weights, bias=0, **others):
    return {"activation": "linear", "weights": weights, "bias": bias, **others}


def test_a_run_that_escapes_proves_nothing():
    theory = Theory(reals.network({"neurons": {"x": linear({"x": 1}, 1)}}), encoding=Encoding(threshold=0))
    for result in (reals.verdict(theory, "converges"), reals.verdict(theory, "entails", formula="x | ~x")):
        assert result.verdict == "unknown" and "nothing bounds x" in result.reason


def test_a_limit_that_is_no_fixed_point_is_not_convergence():
    """From (1, 0) the run tends to (0, 0), whose successor is (0, 1)."""
    neurons = {"x": linear({"x": "1/2"}, hidden=True), "y": {"weights": {"x": -1}}}
    theory = Theory(reals.network({"neurons": neurons, "ranges": {"x": [0, 1]}}))
    assert not reals.verdict(theory, "converges")
    assert not reals.verdict(theory, "entails", formula="y")
    assert not reals.verdict(theory, "entails", formula="~y")


def test_a_limit_point_counts_although_no_run_gets_there():
    """Every run from below stays false, and tends to a point that is true."""
    network = reals.network({"neurons": {"x": linear({"x": "1/2"})}, "ranges": {"x": [-1, 0]}})
    result = reals.verdict(Theory(network, encoding=Encoding(threshold=0)), "entails", formula="~x")
    assert result.counterexample.states == [{"x": 0}]


def test_an_unstable_fixed_point_is_a_limit_point():
    neurons = {
        "x": {"activation": "tanh", "weights": {"x": 3}, "hidden": True},
        "high": {"bias": "-0.5", "weights": {"x": 1}},
        "low": {"bias": "-0.5", "weights": {"x": -1}},
    }
    theory = Theory(reals.network({"neurons": neurons}))
    assert reals.verdict(theory, "entails", formula="high | low").counterexample.states[0]["x"] == 0
    assert reals.verdict(theory, "entails", formula="~(high & low)")


def test_steps_decide_whether_a_cycle_is_a_fixed_point():
    table = {"neurons": {"x": linear({"x": -1}, "3/5")}, "ranges": {"x": ["1/5", "2/5"]}}
    result = reals.verdict(Theory(reals.network(table)), "converges")
    assert result.counterexample.period == 2 and result.assumptions == ["x in [0.2, 0.4]"]
    assert reals.verdict(Theory(reals.network(table | {"steps": 2})), "converges").verdict != "refuted"


def test_a_large_contraction_is_proved():
    random, names = Random(1), [f"x{n}" for n in range(200)]
    neurons = {
        name: {
            "activation": random.choice(["tanh", "relu"]),
            "bias": 2,
            "weights": {source: f"{random.uniform(-0.2, 0.2):.4f}" for source in random.sample(names, 6)},
        }
        for name in names
    }
    theory = Theory(reals.network({"neurons": neurons}), encoding=Encoding(threshold="0.1"))
    assert reals.verdict(theory, "converges") and reals.verdict(theory, "entails", formula="x0 & x7")


def test_intersection():
    neurons = {"h": {"held": True}, "y": {"activation": "tanh", "bias": 2, "weights": {"y": "0.5"}}}
    encoding = Encoding(aggregation="intersection")
    theory = Theory(reals.network({"neurons": neurons}), Propositional("y"), encoding=encoding)
    assert "M_N is empty" in reals.verdict(theory, "neural-model").reason
    neurons["h"]["hidden"] = True
    theory = Theory(reals.network({"neurons": neurons}), Propositional("y"), encoding=encoding)
    assert reals.verdict(theory, "semantic-encoding")


def test_a_relu_needs_a_threshold():
    network = reals.network({"neurons": {"x": {"activation": "relu", "bias": 1}}})
    with pytest.raises(InputError, match="set `threshold`"):
        reals.verdict(Theory(network), "entails", formula="x")


@pytest.mark.parametrize(
    ("claim", "argument"),
    [
        (Claim("converges"), {"radii": [], "plan": []}),
        (Claim("converges"), {"radii": [], "plan": [-1]}),
        (Claim("converges"), {"signs": {}}),
        *[
            (Claim("entails", formula="~x"), {"non_models": [{"true": ["x"], "trap": trap}]})
            for trap in (
                {"start": ["1e-9"], "updates": 0, "period": 1, "radius": 10**6},
                {"start": ["0.9"], "updates": 0, "period": 1, "radius": 10**6},
            )
        ],
        (Claim("converges"), {"traps": [{"start": ["1"], "updates": 0, "period": 2, "margins": [[0, 0]]}]}),
        (Claim("entails", formula="x"), {"radii": [], "plan": [0, -1]}),
        (Claim("entails", formula="x"), {"radii": [], "plan": [-1]}),
        (Claim("entails", formula="x"), {"radii": [], "plan": [-3, -1]}),
        (Claim("entails", formula="x"), {"radii": [], "plan": [False, -1]}),
        (Claim("entails", formula="x"), {"radii": [], "plan": [-1], "missed": ["x"]}),
    ],
)
def test_false_arguments_are_rejected(claim, argument):
    theory = Theory(reals.network({"neurons": {"x": {"activation": "tanh", "weights": {"x": 3}}}}))
    context = Context(theory, lambda obligation: confirm(engine_of(obligation).holds(obligation), "unmet"))
    with pytest.raises(InvalidArgument):
        judge_of(theory, claim).judge(context, claim, argument)


@pytest.mark.parametrize("band", [None, "0.5"])
def test_entails_takes_a_first_order_sentence(band):
    network = SmoothNetwork({"P(a)": Neuron(2, {}, "tanh"), "P(b)": Neuron(-2, {}, "tanh")}, band=band)
    claims = [Claim("entails", formula=f"{quantifier} x: P(x)") for quantifier in ("exists", "forall")]
    theory = Theory(network, FirstOrder("P(a)", domain=["a", "b"]), claims)
    validate(theory)
    assert [decide(theory, claim).verdict for claim in claims] == ["proved", "refuted"]


def test_a_counterexample_may_outgrow_floats():
    network = SmoothNetwork({"a": Neuron(1, {"a": "2.5"}, "relu")}, steps=900)
    result = decide(Theory(network, Program("a :- a."), encoding=Encoding(threshold=1)), Claim("one-step"))
    assert result.verdict == "refuted" and result.counterexample.states[-1]["a"] > 10**350
