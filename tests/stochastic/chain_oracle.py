"""Section 3.2 by brute force, on plain data. It shares no code with the package."""

import math
from fractions import Fraction
from itertools import product

import networkx
import numpy

from tests.finite import oracle


def chance(name, neuron, state, ties, temperature=1, base=None):
    high = neuron.get("values", [0, 1])[1]
    total = Fraction(neuron.get("bias", 0))
    total += sum(Fraction(weight) * state[source] for source, weight in neuron.get("weights", {}).items())
    if neuron.get("held"):
        return float(state[name] == high)
    if neuron.get("activation") == "bernoulli":
        return float(min(max(total, 0), 1))
    if neuron.get("activation") == "logistic":
        return 1 / (1 + (base or math.e) ** -float(total / temperature))
    at_tie = {"fire": 1, "rest": 0, "keep": state[name] == high, "random": 0.5}[ties]
    return float(total > 0 if total else at_tie)


def transitions(neurons, asynchronous, ties="fire", **options):
    states = oracle.all_states(neurons)
    matrix = numpy.zeros((len(states), len(states)))
    for i, state in enumerate(states):
        firing = {name: chance(name, neuron, state, ties, **options) for name, neuron in neurons.items()}
        for j, following in enumerate(states):
            chances = {
                name: p if following[name] == neurons[name].get("values", [0, 1])[1] else 1 - p
                for name, p in firing.items()
            }
            changed = {name for name in neurons if state[name] != following[name]}
            one_at_a_time = sum(p for name, p in chances.items() if changed <= {name}) / len(neurons)
            matrix[i, j] = one_at_a_time if asynchronous else math.prod(chances.values())
    return states, matrix


def recurrent_classes(states, matrix):
    graph = networkx.from_numpy_array(matrix > 0, create_using=networkx.DiGraph)
    return [[states[i] for i in members] for members in networkx.attracting_components(graph)]


def time_average(matrix, start, good):
    """A lazy chain has the same time average, and converges to it."""
    power = (matrix + numpy.eye(len(matrix))) / 2
    for _ in range(50):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    return float(numpy.asarray(start, float) @ power @ numpy.asarray(good, float))


def stands_for(neurons, state, vocabulary):
    shown = {
        name: state[name] == n.get("values", [0, 1])[1] for name, n in neurons.items() if not n.get("hidden")
    }
    return set(product(*[[shown[atom]] if atom in shown else [False, True] for atom in vocabulary]))


def random_formula(random, atoms, depth=2):
    if depth == 0 or random.random() < 0.2:
        return random.choice(atoms)
    connective = random.choice(["~", "&", "|", "|", "^", "->", "<->"])
    return (connective, *(random_formula(random, atoms, depth - 1) for _ in range(1 + (connective != "~"))))


def random_neurons(random, count, activations=("step",), symmetric=False, held=0.15, hidden=0.2):
    names = [f"n{k}" for k in range(count)]
    values = {"values": [-1, 1]} if random.random() < 0.3 else {}
    neurons = {}
    for name in names:
        neurons[name] = {"hidden": name != "n0" and random.random() < hidden, **values}
        if random.random() < held:
            neurons[name]["held"] = True
            continue
        activation = random.choice(activations)
        unit = Fraction(1, 4) if activation == "bernoulli" else 1
        weights = {source: unit * random.randint(-2, 2) for source in names if random.random() < 0.5}
        neurons[name] |= {"activation": activation, "bias": unit * random.randint(-1, 2), "weights": weights}
    for name, neuron in neurons.items():
        if symmetric and "weights" in neuron:
            neuron["weights"].pop(name, None)
            for other in names[: names.index(name)]:
                if "weights" in neurons[other]:
                    neuron["weights"][other] = neurons[other]["weights"].get(name, 0)
    return neurons
