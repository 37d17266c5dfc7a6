from fractions import Fraction
from math import inf
from random import Random

import pytest

from nesyformal import Network, Neuron, encode
from nesyformal.logic.penalty import Penalty
from nesyformal.networks.hopfield import penalty_knowledge
from tests.finite import oracle
from tests.stochastic import chain_oracle as chains
from tests.stochastic.test_against_brute_force import built, decided, visible


def random_knowledge(random, atoms, count, weights=(1, 1, 2, 3, Fraction(1, 2), 0, inf), depth=2):
    sentences = [(random.choice(weights), chains.random_formula(random, atoms, depth)) for _ in range(count)]
    sentences += random.sample(sentences, 1)
    text = "".join(f"{weight}: {oracle.written(formula)}\n" for weight, formula in sentences)
    penalties = {
        tuple(model.values()): sum(
            weight for weight, formula in sentences if not oracle.holds(formula, model)
        )
        for model in oracle.interpretations(atoms)
    }
    return Penalty(text, atoms), penalties


def minima(values):
    return {key for key, value in values.items() if value == min(values.values())}


def energies(neurons):
    def energy(state):
        return -sum(
            state[name]
            * (n.get("bias", 0) + sum(w * state[s] for s, w in n.get("weights", {}).items()) / Fraction(2))
            for name, n in neurons.items()
        )

    return {tuple(state.values()): energy(state) for state in oracle.all_states(neurons)}


def least_over_hidden(neurons):
    least = {}
    for state, energy in energies(neurons).items():
        shown = tuple(
            value == 1 for value, neuron in zip(state, neurons.values()) if not neuron.get("hidden")
        )
        least[shown] = min(least.get(shown, inf), energy)
    return least


def test_least_penalty_and_entailment():
    random, seen = Random(0), set()
    for _ in range(80):
        atoms = list("abcdef")[: random.randint(1, 6)]
        knowledge, penalties = random_knowledge(
            random, atoms, random.randint(1, 25), (1, 1, 2, 3, 7, 0.5) * 3 + (inf,)
        )
        least = min(penalties.values())
        assert decided(None, knowledge, "least-penalty").value == (None if least == inf else least)
        formula = chains.random_formula(random, atoms)
        expected = all(oracle.holds(formula, dict(zip(atoms, model))) for model in minima(penalties))
        assert bool(decided(None, knowledge, "entails", formula=oracle.written(formula))) == expected
        seen.add((expected, least == inf))
    assert len(seen) >= 3


def test_synchronous_networks():
    random, seen = Random(1), set()
    for _ in range(120):
        neurons = chains.random_neurons(random, random.randint(1, 3))
        atoms = visible(neurons) + ["free"] * (random.random() < 0.2)
        knowledge, penalties = random_knowledge(random, atoms, random.randint(1, 3))
        reached, models = oracle.network_models(neurons, atoms, False, "union"), minima(penalties)
        network = Network({name: Neuron(**entry) for name, entry in neurons.items()})
        for kind, expected in {
            "neural-model": reached <= models,
            "semantic-encoding": reached == models,
        }.items():
            assert decided(network, knowledge, kind).verdict == ("proved" if expected else "refuted")
            seen.add((kind, expected))
    assert len(seen) == 4


def test_the_least_energy_over_hidden_units_is_the_penalty():
    random, with_hidden = Random(2), 0
    for _ in range(60):
        knowledge, penalties = random_knowledge(random, list("abcd"), 2, (1, 2, Fraction(1, 3)), depth=3)
        neurons = encode("hopfield", knowledge).to_table()["neurons"]
        for neuron in neurons.values():
            neuron["bias"] = Fraction(str(neuron.get("bias", 0)))
            neuron["weights"] = {name: Fraction(str(w)) for name, w in neuron.get("weights", {}).items()}
        if len(neurons) <= 8:
            assert (
                len({penalties[model] - energy for model, energy in least_over_hidden(neurons).items()}) == 1
            )
            with_hidden += len(neurons) > 4
    assert with_hidden > 15


def test_a_long_clause_needs_few_hidden_units():
    network = encode("hopfield", Penalty("3: " + " | ".join(f"a{k}" for k in range(40))))
    assert len(network.names) == 40 + 38


def test_the_extracted_penalty_is_the_least_energy():
    random = Random(3)
    for _ in range(60):
        neurons = chains.random_neurons(random, random.randint(1, 5), symmetric=True, held=0, hidden=0.4)
        knowledge = Penalty(str(penalty_knowledge(built(neurons, asynchronous=True))))
        assert sorted(knowledge.atoms) == visible(neurons)
        least = least_over_hidden(neurons).items()
        assert (
            len({knowledge.penalty(dict(zip(visible(neurons), model))) - energy for model, energy in least})
            == 1
        )


@pytest.mark.parametrize("ties", ["fire", "rest", "keep", "random"])
def test_global_minima(ties):
    random, seen = Random(ties), set()
    for _ in range(40):
        neurons = chains.random_neurons(random, random.randint(2, 5), symmetric=True, held=0)
        classes = chains.recurrent_classes(*chains.transitions(neurons, True, ties))
        limit = {tuple(state.values()) for members in classes for state in members}
        best, network = minima(energies(neurons)), built(neurons, asynchronous=True, ties=ties)
        result = decided(network, None, "global-minima")
        assert result.verdict == ("proved" if limit <= best else "refuted")
        assert bool(decided(network, None, "global-minima", every=True)) == (limit == best)
        if not result:
            assert tuple(result.counterexample.states[0].values()) in limit - best
        seen.add(result.verdict)
    assert len(seen) == 2


def test_markov_logic_has_the_gibbs_distribution():
    random = Random(4)
    for _ in range(30):
        knowledge, penalties = random_knowledge(random, list("abcd"), 3, (1, 2, 3))
        odds = {model: Fraction(1, 2) ** penalty for model, penalty in penalties.items()}
        result = decided(encode("markov-logic", knowledge, base=2), knowledge, "fidelity", at_least=0)
        assert result.value == sum(odds[model] for model in minima(penalties)) / sum(odds.values())
