import re
from fractions import Fraction
from math import prod
from random import Random

import numpy
import pytest

from nesyformal import Claim, Encoding, Network, Neuron, Propositional, Theory, limits
from nesyformal.catalogue import validate
from nesyformal.claims.stochastic import chain, cycle_average, exact_average, gibbs
from nesyformal.networks.stochastic import TIES, StochasticNetwork
from nesyformal.runner.decide import decide
from nesyformal.search.stochastic import classes, recurrent
from tests.finite import oracle
from tests.stochastic import chain_oracle as chains


def decided(network, knowledge, kind, aggregation="union", **options):
    theory = Theory(network, knowledge, [Claim(kind, **options)], Encoding(aggregation=aggregation))
    validate(theory)
    return decide(theory, theory.claims[0], timeout=30)


def built(neurons, **options):
    return StochasticNetwork({name: Neuron(**entry) for name, entry in neurons.items()}, **options)


def visible(neurons):
    return [name for name, neuron in neurons.items() if not neuron["hidden"]]


def models_of(formula, vocabulary):
    return {tuple(m.values()) for m in oracle.interpretations(vocabulary) if oracle.holds(formula, m)}


def as_text(models, vocabulary):
    cubes = [
        " & ".join(a if true else f"~{a}" for a, true in zip(vocabulary, model)) for model in sorted(models)
    ]
    return " | ".join(cubes) or "false"


FAMILIES = ["hopfield", "asynchronous", "synchronous", "layered"]


def random_network(random, family, most=5):
    activations = ["step"] if family == "hopfield" else ["step", "step", "bernoulli", "bernoulli", "logistic"]
    neurons = chains.random_neurons(random, random.randint(1, most), activations, family == "hopfield")
    for name, neuron in neurons.items():
        if family == "layered" and "weights" in neuron:
            neuron["weights"] = {source: w for source, w in neuron["weights"].items() if source < name}
    asynchronous = random.random() < 0.5 if family == "layered" else family != "synchronous"
    return neurons, {"asynchronous": asynchronous, "ties": random.choice([*TIES, "random", "random"])}


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_claims_on_limit_sets(family, listed, monkeypatch):
    if not listed:  # as for large networks, which are refuted by traps
        monkeypatch.setattr(recurrent, "MAX_LISTED_NEURONS", 0)
        monkeypatch.setattr(recurrent, "_FEW_ESCAPES", 0)
    random, seen = Random(f"{family} {listed}"), set()
    for _ in range(40):
        neurons, options = random_network(random, family)
        attractors = chains.recurrent_classes(*chains.transitions(neurons, **options))
        limit = [state for members in attractors for state in members]
        vocabulary = visible(neurons) + ["free"] * (random.random() < 0.2)
        aggregation = random.choice(["union"] * 3 + ["intersection"])
        reached = getattr(set, aggregation)(
            *[chains.stands_for(neurons, state, vocabulary) for state in limit]
        )
        models = reached ^ {
            tuple(random.random() < 0.5 for _ in vocabulary) for _ in range(random.randint(0, 1))
        }
        knowledge, network = Propositional(as_text(models, vocabulary)), built(neurons, **options)
        knowledge = Propositional(knowledge.sentences, vocabulary)
        for kind, expected in {
            "neural-model": bool(reached) and reached <= models,
            "semantic-encoding": bool(reached) and reached == models,
            "converges": len(attractors) == len(limit),
        }.items():
            result = decided(network, knowledge, kind, aggregation)
            assert result.verdict == ("proved" if expected else "refuted"), (neurons, options, kind)
            if result.counterexample and result.counterexample.states:
                assert result.counterexample.states[0] in limit
            seen.add((kind, expected))
    assert len(seen) == 6


@pytest.mark.parametrize("family", FAMILIES)
def test_limits(family, monkeypatch):
    random = Random(family)
    for most_listed in [0, 20] * 4:
        monkeypatch.setattr(classes, "MAX_LISTED_NEURONS", most_listed)
        neurons, options = random_network(random, family)
        attractors = chains.recurrent_classes(*chains.transitions(neurons, **options))
        sizes, found = sorted(map(len, attractors)), limits(built(neurons, **options))
        assert (found.fixed_points, found.attractors, found.limit_states) == (
            sizes.count(1),
            len(sizes),
            sum(sizes),
        )
        for size, (state,) in zip(dict.fromkeys(found.cycles), found.examples, strict=True):
            assert size in sizes and any(state in members for members in attractors)


def random_initial(random, neurons):
    """The option, and the probability of each state."""
    parts = [
        {
            "probability": weight,
            "neurons": {n: Fraction(random.randint(0, 3), 3) for n in neurons if random.random() < 0.5},
        }
        for weight in random.choice([[1], [Fraction(1, 4), Fraction(3, 4)]])
    ]

    def probability(part, state):
        highs = {name: part["neurons"].get(name, Fraction(1, 2)) for name in neurons}
        return prod(p if state[name] == 1 else 1 - p for name, p in highs.items())

    start = [
        sum(part["probability"] * probability(part, s) for part in parts) for s in oracle.all_states(neurons)
    ]
    return parts, start


def check_fidelity(random, neurons, network, matrix):
    vocabulary = visible(neurons) + ["free"] * (random.random() < 0.2)
    formula = chains.random_formula(random, vocabulary)
    models = models_of(formula, vocabulary)
    good = [chains.stands_for(neurons, state, vocabulary) <= models for state in oracle.all_states(neurons)]
    initial, start = random_initial(random, neurons)
    expected = chains.time_average(matrix, start, good)
    least = Fraction(random.randint(0, 100), 101)
    result = decided(
        network, Propositional(oracle.written(formula)), "fidelity", at_least=least, initial=initial
    )
    assert result.verdict == ("proved" if expected >= least - 1e-12 else "refuted"), (neurons, formula)
    if result.value is not None:
        assert float(result.value) == pytest.approx(expected, abs=1e-12), (neurons, formula)
        return 0 < result.value < 1 and "exact"
    low, high = map(float, re.search(r"between (\S+) and ([\d.]+)", result.reason).groups())
    assert low - 1e-13 <= expected <= high + 1e-13 and high - low < 1e-5, (neurons, formula)
    return "enclosed"


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("solved_exactly", [False, True])
def test_fidelity_of_chains(asynchronous, solved_exactly, monkeypatch):
    if not solved_exactly:
        monkeypatch.setattr(exact_average, "MAX_UNKNOWNS", 0)
        monkeypatch.setattr(chain, "_INTERPRETED_EDGES", 0)
    random, seen = Random(2 * asynchronous + solved_exactly), []
    for _ in range(60):
        neurons = chains.random_neurons(
            random, random.randint(2, 5), ("step", "bernoulli", "bernoulli", "logistic")
        )
        options = {
            "asynchronous": asynchronous,
            "ties": random.choice(list(TIES)),
            "base": random.choice([2, 2, None]),
        }
        _, matrix = chains.transitions(neurons, **options)
        seen.append(check_fidelity(random, neurons, built(neurons, **options), matrix))
    assert seen.count("exact" if solved_exactly else "enclosed") > 10


@pytest.mark.parametrize("counted", [False, True])
def test_fidelity_of_boltzmann_machines(counted, monkeypatch):
    if counted:
        monkeypatch.setattr(gibbs, "MAX_LISTED_NEURONS", -1)
    random, seen = Random(counted), []
    for _ in range(40):
        count, held = random.randint(2, 5), 0 if counted else 0.2
        neurons = chains.random_neurons(random, count, ("logistic",), symmetric=True, held=held)
        options = {
            "asynchronous": True,
            "base": random.choice([2, 3, None]),
            "temperature": random.choice([1, 1, 2]),
        }
        _, matrix = chains.transitions(neurons, **options)
        seen.append(check_fidelity(random, neurons, built(neurons, **options), matrix))
    assert min(seen.count("exact"), seen.count("enclosed")) > 5


@pytest.mark.parametrize("counted", [False, True])
def test_fidelity_of_deterministic_networks(counted, monkeypatch):
    if counted:
        monkeypatch.setattr(cycle_average, "MAX_LISTED_BITS", -1)
    random, seen = Random(counted), []
    for _ in range(50):
        neurons, steps = chains.random_neurons(random, random.randint(2, 5)), random.choice([1, 2, 3, 6])
        states = oracle.all_states(neurons)
        matrix = numpy.array(
            [[oracle.update(neurons, state) == other for other in states] for state in states], float
        )
        network = Network({name: Neuron(**entry) for name, entry in neurons.items()}, steps)
        seen.append(check_fidelity(random, neurons, network, numpy.linalg.matrix_power(matrix, steps)))
    assert seen.count("exact") > 10 and "enclosed" not in seen
