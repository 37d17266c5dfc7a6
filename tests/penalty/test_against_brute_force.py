from fractions import Fraction
from math import inf
from random import Random

import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from nesyformal import Network, Neuron, encode, extract
from nesyformal.encoders import hopfield
from nesyformal.logic import polynomial
from nesyformal.logic.penalty import Penalty
from nesyformal.search.penalty import encodes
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


@pytest.mark.parametrize("hard", [False, True])
def test_synchronous_networks(hard, monkeypatch):
    if hard:  # so that a bound from annealing is tried first
        monkeypatch.setattr(encodes, "_EASY_CONFLICTS", 0)
    random, seen = Random(1), set()
    for _ in range(80):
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


def least_energy_given(network, model):
    """By MaxSAT over the hidden units, which are too many to list."""
    clauses = WCNF()
    number = {name: position + 1 for position, name in enumerate(network.names)}
    clauses.extend([[number[atom] if true else -number[atom]] for atom, true in model.items()])
    constant = 0
    for name, neuron in network.neurons.items():
        links = [([number[name], number[other]], w) for other, w in neuron.weights.items() if other < name]
        for ends, weight in [([number[name]], neuron.bias), *links]:
            if weight < 0:
                clauses.append([-end for end in ends], weight=int(-weight))
            elif weight > 0:
                constant -= weight
                for position, end in enumerate(ends):
                    clauses.append([end, *(-other for other in ends[:position])], weight=int(weight))
    solver = RC2(clauses)
    solver.compute()
    return solver.cost + constant


def test_the_least_energy_over_hidden_units_is_the_penalty(monkeypatch):
    random, with_hidden = Random(2), 0
    for turn in range(40):
        # Low limits bring in the rules for long cubes and large formulas.
        monkeypatch.setattr(hopfield, "_LONG_CUBE", [8, 2][turn % 2])
        monkeypatch.setattr(polynomial, "_FEW_TERMS", [12, 12, 1][turn % 3])
        knowledge, penalties = random_knowledge(random, list("abcd"), 2, (1, 2, 3), depth=3)
        network = encode("hopfield", knowledge)
        gaps = {
            penalty - least_energy_given(network, dict(zip("abcd", m))) for m, penalty in penalties.items()
        }
        assert len(gaps) == 1
        with_hidden += len(network.names) > 4
    assert with_hidden > 15


@pytest.mark.parametrize(
    "formula",
    [
        " | ".join(f"a{k}" for k in range(300)),
        " ^ ".join(f"a{k}" for k in range(300)),
        " & ".join(f"(a{k} | b{k})" for k in range(150)),
    ],
    ids=["clause", "parity", "cnf"],
)
def test_the_network_grows_in_proportion_to_the_formula(formula):
    neurons = encode("hopfield", Penalty(f"3: {formula}")).neurons.values()
    assert sum(len(neuron.weights) for neuron in neurons) < 300 * 150


def test_the_extracted_penalty_is_the_least_energy():
    random = Random(3)
    for _ in range(60):
        neurons = chains.random_neurons(random, random.randint(1, 5), symmetric=True, held=0, hidden=0.4)
        knowledge = Penalty(str(extract(built(neurons, asynchronous=True))))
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
