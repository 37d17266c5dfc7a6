"""Real-valued networks by plain floats, on plain data. It shares no code with the package."""

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise, product

from nesyformal.formats.network_file import read_network
from nesyformal.formats.table import Table
from nesyformal.logic.knowledge import Source
from nesyformal.runner.decide import decide
from nesyformal.theory import Claim

ACTIVATIONS = {
    "tanh": lambda z, slope: math.tanh(slope * z),
    "sigmoid": lambda z, slope: 1 / (1 + math.exp(min(-slope * z, 700))),
    "relu": lambda z, slope: max(z, 0),
    "linear": lambda z, slope: z,
    "step": lambda z, slope: int(z >= 0),
}


@cache
def number(value):
    return float(Fraction(value))


def update(table, state):
    following = {}
    for name, neuron in table["neurons"].items():
        terms = [number(weight) * state[source] for source, weight in neuron.get("weights", {}).items()]
        total = math.fsum([number(neuron.get("bias", 0)), *terms])
        activate = ACTIVATIONS[neuron.get("activation", "step")]
        following[name] = (
            state[name] if neuron.get("held") else activate(total, number(table.get("slope", 1)))
        )
    return following


def run(table, state, count):
    for _ in range(count):
        state = update(table, state)
    return state


def close(first, second, tolerance=1e-6):
    return all(abs(first[name] - second[name]) <= tolerance for name in first)


def is_run(table, states):
    return all(close(update(table, a), b, 1e-9) for a, b in pairwise(states))


def grid(names, values):
    return [dict(zip(names, row)) for row in product(values, repeat=len(names))]


def network(table):
    return read_network(Table({"type": "smooth", **table}, Source("")), None)


def verdict(theory, kind, **options):
    return decide(theory, Claim(kind, **options), 30)


def random_rules(random, atoms, count, acyclic=False, negation=True):
    """With facts, atoms that have no rule, repeated literals and `a, not a`."""
    rules = []
    for _ in range(count):
        head = random.randrange(len(atoms))
        pool = atoms[:head] if acyclic else atoms
        positive = random.choices(pool, k=random.randint(0, 3)) if pool else []
        negative = random.choices(pool, k=random.randint(0, 2)) if pool and negation else []
        rules.append((atoms[head], positive, negative))
    return rules
