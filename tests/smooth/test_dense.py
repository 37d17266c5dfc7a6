"""The bounds for dense networks, pushed to where they stop holding, against runs in plain floats."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from nesyformal import Propositional, Theory
from nesyformal.claims.smooth.contraction import around_fixed_point
from nesyformal.claims.smooth.shadowing import shadows
from nesyformal.networks.smooth_arrays import Arrays
from nesyformal.networks.smooth_exact import Enclosures
from tests.smooth import reals

SEEDS = 60


def dense_table(random, gain):
    names = [f"x{n}" for n in range(random.randint(1, 5))]
    neurons = {
        name: {
            "activation": random.choice(["tanh", "tanh", "tanh", "sigmoid", "relu", "step"]),
            "bias": random.gauss(0, 0.2),
            "weights": {source: random.gauss(0, gain / len(names) ** 0.5) for source in [*names, "h"]},
        }
        for name in names
    }
    return {"neurons": neurons | {"h": {"activation": "tanh", "held": True}}}


def floats(table, state, count):
    states = [state]
    for _ in range(count):
        states.append(reals.update(table, states[-1]))
    return np.array([list(each.values()) for each in states])


def test_a_run_that_shadows_its_lap_stays_in_its_boxes():
    seen = Counter()
    for seed in range(SEEDS):
        random = Random(seed)
        table = dense_table(random, 1.2)
        network, period = reals.network(table), random.choice([1, 2, 4])
        exact, arrays = Enclosures(network), Arrays(network)
        start = floats(table, dict.fromkeys(network.names, 0.5), random.choice([3, 10, 30]))[-1]
        run = [exact.point(start)]
        for _ in range(period):
            run.append(exact.update(run[-1]))
        states = floats(table, dict(zip(network.names, start)), 200)
        for halvings in range(1, 20):
            boxes = shadows(arrays, run, exact.grid, exact.grid >> halvings)
            seen[boxes is None] += 1
            if boxes:
                ends = np.array([[[end / exact.grid for end in both] for both in box] for box in boxes])
                lower, upper = ends[np.arange(len(states)) % period].transpose(2, 0, 1)
                assert ((lower - 1e-12 <= states) & (states <= upper + 1e-12)).all(), seed
    assert min(seen[True], seen[False]) > 2 * SEEDS, seen


def test_runs_end_around_the_fixed_point():
    narrowed = 0
    for seed in range(SEEDS):
        random = Random(seed)
        table = dense_table(random, 0.5)
        network = reals.network(table)
        lower = np.array([[-2.0] * (len(network.names) - 1) + [0.25]])
        upper = np.array([[2.0] * (len(network.names) - 1) + [0.5]])
        least, most = around_fixed_point(Arrays(network), lower, upper)
        narrowed += (most - least).max() < 1
        for held in (0.25, 0.4, 0.5):
            end = floats(table, dict.fromkeys(network.names, 0) | {"h": held}, 300)[-1]
            assert abs(end).max() > 2 or ((least <= end) & (end <= most)).all(), seed
    assert narrowed > SEEDS / 5


@pytest.mark.parametrize(("gain", "verdict"), [(0.9, "proved"), (-1.5, "refuted")])
def test_a_dense_network_contracts_in_the_euclidean_norm(gain, verdict):
    """The absolute weights of a reflection have a spectral radius far above 1, so intervals only grow."""
    random, names = np.random.default_rng(0), [f"x{n}" for n in range(30)]
    basis = np.linalg.qr(random.normal(size=(30, 30)))[0]
    matrix = gain * basis @ np.diag([1] * 15 + [-1] * 15) @ basis.T
    neurons = {
        name: {"activation": "tanh", "bias": bias, "weights": {**dict(zip(names, row)), "h": push}}
        for name, row, (bias, push) in zip(names, matrix.tolist(), random.normal(0, 0.1, (30, 2)).tolist())
    }
    table = {"neurons": neurons | {"h": {"held": True}}}
    network = reals.network(table)
    assert reals.verdict(Theory(network), "converges").verdict == verdict
    if verdict == "proved":
        ends = [reals.run(table, dict.fromkeys(names, 0) | {"h": h}, 40) for h in (0, 1)]
        models = [" & ".join("~" * (end[name] <= 0) + name for name in end) for end in ends]
        assert reals.verdict(Theory(network, Propositional(" | ".join(models))), "semantic-encoding")
        assert not reals.verdict(Theory(network, Propositional(models[0])), "neural-model")
