from fractions import Fraction
from itertools import product
from random import Random

import pytest

from nesyformal import Network, Neuron
from nesyformal.logic.fuzzy import Fuzzy
from tests.finite import oracle
from tests.stochastic import chain_oracle as chains
from tests.stochastic.test_against_brute_force import decided

FAMILIES = {  # conjunction and implication
    "min-max": (min, lambda a, b: max(1 - a, b)),
    "godel": (min, lambda a, b: 1 if a <= b else b),
    "lukasiewicz": (lambda a, b: max(0, a + b - 1), lambda a, b: min(1, 1 - a + b)),
    "product": (lambda a, b: a * b, lambda a, b: 1 if a <= b else b / a),
}
QUARTERS = [Fraction(k, 4) for k in range(5)]
EIGHTHS = [Fraction(k, 8) for k in range(9)]


def degree(formula, model, family):
    if isinstance(formula, str):
        return Fraction(model[formula])
    both, implies = FAMILIES[family]
    connective, a, b, *_ = formula[0], *(degree(operand, model, family) for operand in formula[1:]), 0
    return Fraction(
        {
            "~": 1 - a,
            "&": both(a, b),
            "|": 1 - both(1 - a, 1 - b),
            "->": implies(a, b),
            "<->": both(implies(a, b), implies(b, a)),
            "^": 1 - both(implies(a, b), implies(b, a)),
        }[connective]
    )


def scores(sentences, model, family):
    degrees = [(low, degree(formula, model, family), high) for low, high, formula in sentences]
    return [1 - max(0, low - value, value - high) for low, value, high in degrees]


def random_sentences(random, atoms, count):
    ends = [sorted(random.choices(QUARTERS, k=2)) for _ in range(count)]
    return [(low, random.choice([high, 1]), chains.random_formula(random, atoms)) for low, high in ends]


def text(sentences):
    return "\n".join(f"[{low}, {high}]: {oracle.written(formula)}" for low, high, formula in sentences)


def random_network(random, count):
    """Step units with two degrees each, and held inputs with up to three."""
    neurons = {}
    for name in "abc"[:count]:
        if random.random() < 0.4:
            neurons[name] = {"held": True, "values": sorted(random.sample(QUARTERS, random.randint(1, 3)))}
        else:
            weights = {source: random.randint(-2, 2) for source in "abc"[:count]}
            values = sorted(random.sample(QUARTERS, 2))
            neurons[name] = {"bias": random.randint(-1, 1), "weights": weights, "values": values}
    limit = oracle.periodic(lambda state: oracle.update(neurons, state), oracle.all_states(neurons))
    return Network({name: Neuron(**entry) for name, entry in neurons.items()}), limit


def grid(atoms, degrees=EIGHTHS):
    return [dict(zip(atoms, row)) for row in product(degrees, repeat=len(atoms))]


@pytest.mark.parametrize("family", FAMILIES)
def test_connectives_are_classical_on_0_and_1(family):
    random = Random(family)
    for implication in ["residuum", "material"] * 20:
        formula = chains.random_formula(random, ["a", "b"], 3)
        knowledge = Fuzzy(oracle.written(formula), family, implication)
        for model in grid("ab", [Fraction(0), Fraction(1)]):
            assert knowledge.is_model(model) == bool(oracle.holds(formula, model))


@pytest.mark.parametrize("family", FAMILIES)
def test_fidelity_and_neural_models(family):
    random, values = Random(family), set()
    for _ in range(40):
        network, limit = random_network(random, 3)
        sentences, sat_agg = (
            random_sentences(random, list("abc"), random.randint(1, 3)),
            random.choice(["min", "mean"]),
        )
        aggregate = min if sat_agg == "min" else lambda each: sum(each) / Fraction(len(each))
        expected = min(aggregate(scores(sentences, state, family)) for state in limit)
        knowledge, least = Fuzzy(text(sentences), family, sat_agg=sat_agg), random.choice(EIGHTHS)
        result = decided(network, knowledge, "fidelity", at_least=least)
        assert (result.value, bool(result)) == (expected, expected >= least)
        assert bool(decided(network, knowledge, "neural-model")) == (expected == 1)
        assert bool(decided(network, knowledge, "neural-model", "intersection")) == (
            expected == 1 == len(limit)
        )
        values.add(expected)
    assert len(values) > 5


def test_an_atom_without_a_neuron_takes_every_degree():
    """With min and max, a formula's extremes over such an atom are at 0, 1/2 or 1."""
    random, seen = Random(0), set()
    for _ in range(15):
        network, limit = random_network(random, 2)
        sentences = random_sentences(random, ["a", "b", "free"], 2)
        members = [state | free for state in limit for free in grid(["free"], QUARTERS)]
        expected = min(min(scores(sentences, member, "min-max")) for member in members)
        assert decided(network, Fuzzy(text(sentences)), "fidelity", at_least=1).value == expected
        seen.add(expected)
    assert len(seen) >= 3


@pytest.mark.parametrize("family", FAMILIES)
def test_entailment(family):
    """A grid finds many countermodels, and with min and max and ends in quarters, it finds all."""
    random, seen = Random(family), set()
    for _ in range(25):
        sentences = [*random_sentences(random, ["a", "b"], 2), (0, 1, ("&", "a", "b"))]
        query = random_sentences(random, ["a", "b"], 1)

        def is_countermodel(model, sentences=sentences, query=query):
            return min(scores(sentences, model, family)) == 1 > min(scores(query, model, family))

        result = decided(None, Fuzzy(text(sentences), family), "entails", formula=text(query))
        if result.verdict == "refuted":
            assert is_countermodel(result.counterexample.interpretation)
        if result or (family == "min-max"):
            assert bool(result) != any(map(is_countermodel, grid("ab")))
        seen.add(result.verdict)
    assert {"proved", "refuted"} <= seen


def all_functions(points):
    """Every formula over a and b with min, max and 1 − x, as its degrees at these points."""
    found = {
        tuple(f(point[atom]) for point in points) for atom in "ab" for f in (lambda x: x, lambda x: 8 - x)
    }
    while new := {tuple(map(join, f, g)) for f in found for g in found for join in (min, max)} - found:
        found |= new
    return found


def in_godel_closure(point, limit):
    """Where the literals have one order, a formula is any one of them; elsewhere it may be 1."""

    def literals(state):
        return [0, 1, *state.values(), *(1 - value for value in state.values())]

    def order(state):
        return [a <= b for a in literals(state) for b in literals(state)]

    alike = [literals(state) for state in limit if order(state) == order(point)]
    return all(any(member[k] <= value for member in alike) for k, value in enumerate(literals(point)))


def tight_sentences(random, limit, family):
    formulas = ["a", "b", *(chains.random_formula(random, ["a", "b"]) for _ in range(random.randint(0, 6)))]
    ranges = [[degree(formula, state, family) for state in limit] for formula in formulas]
    return [(min(each), max(each), formula) for each, formula in zip(ranges, formulas)]


def test_weak_and_semantic_encodings():
    points, random, seen = grid("ab"), Random(0), set()
    functions = all_functions([{atom: int(8 * value) for atom, value in point.items()} for point in points])
    for _ in range(25):
        network, limit = random_network(random, 2)
        sentences = tight_sentences(random, limit, "min-max")
        models = [k for k, point in enumerate(points) if min(scores(sentences, point, "min-max")) == 1]
        reached = [points.index(state) for state in limit]
        weak = all(min(f[k] for k in models) == min(f[k] for k in reached) for f in functions)
        strong = sorted(reached) == models
        result = decided(network, Fuzzy(text(sentences)), "weak-encoding")
        assert result.verdict == ("proved" if weak else "refuted")
        assert bool(decided(network, Fuzzy(text(sentences)), "semantic-encoding")) == strong
        seen.add((weak, strong))
    assert len(seen) == 3


def test_weak_encodings_with_godel_connectives():
    random, seen = Random(1), set()
    points = grid("ab", [Fraction(k, 24) for k in range(25)])
    for _ in range(12):
        choices = [EIGHTHS[:1], EIGHTHS[1:3], EIGHTHS[1:4], EIGHTHS[3:4], EIGHTHS[6:8], EIGHTHS[6:]]
        values = {name: random.choice(choices) for name in "ab"}
        limit = [dict(zip("ab", row)) for row in product(*values.values())]
        network = Network({name: Neuron(held=True, values=own) for name, own in values.items()})
        sentences = tight_sentences(random, limit, "godel")
        models = [point for point in points if min(scores(sentences, point, "godel")) == 1]
        weak = all(in_godel_closure(model, limit) for model in models)
        result = decided(network, Fuzzy(text(sentences), "godel"), "weak-encoding")
        assert result.verdict == ("proved" if weak else "refuted")
        assert weak or not in_godel_closure(result.counterexample.interpretation, limit)
        seen.add((weak, len(models) == len(limit)))
    assert {(True, False), (False, False)} <= seen
