"""Definition 3.2, by going through every definite program."""

from functools import cache
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesyformal import Claim, Encoding, InputError, Network, Neuron, Program, Propositional, Theory
from nesyformal.claims.definitions.classes import knowledge_bases, members
from nesyformal.encodings.table import TableEncoding
from tests.finite import oracle
from tests.finite.test_claims_against_brute_force import build
from tests.first_order import support

ATOMS = ["a", "b", "c"]


def models_of(rules, atoms, inputs=(), semantics="supported"):
    found = oracle.interpretations(atoms)
    return frozenset(tuple(m.values()) for m in found if oracle.is_program_model(rules, inputs, semantics, m))


@cache
def definite_programs(atoms, inputs=(), semantics="supported"):
    """A program for each set of models."""
    bodies = [body for size in range(len(atoms) + 1) for body in combinations(atoms, size)]
    choices = [each for size in range(4) for each in combinations(bodies, size)]
    choices = [each for each in choices if not any(set(x) < set(y) for x, y in product(each, repeat=2))]
    heads = [atom for atom in atoms if atom not in inputs]
    programs = (
        [(head, body, ()) for head, own in zip(heads, picked) for body in own]
        for picked in product(choices, repeat=len(heads))
    )
    return {models_of(rules, atoms, inputs, semantics): rules for rules in programs}


def closure(reached, family):
    above = [models for models in family if reached <= models]
    return frozenset.intersection(*above) if reached and above else None


@settings(max_examples=250)
@given(st.data(), st.sampled_from([((), "supported")] * 2 + [(("a",), "supported"), (("a", "b"), "least")]))
def test_weak_encoding(data, setting):
    family = definite_programs(tuple(ATOMS), *setting)
    models = data.draw(st.sampled_from(sorted(family, key=len)[-40:]) | st.sampled_from(list(family)))
    dropped = data.draw(st.sets(st.sampled_from(sorted(models)), max_size=2))
    reached = (models - dropped) | data.draw(st.sampled_from([set()] * 8 + [{(True, False, True)}]))
    program = Program(oracle.program_text(family[models]), setting[1], setting[0], ATOMS)
    network = Network({atom: Neuron(held=True) for atom in ATOMS})
    rows = [(dict(zip(ATOMS, map(int, row))), dict(zip(ATOMS, row))) for row in sorted(reached)]
    result = support.decide(Theory(network, program, "weak-encoding", TableEncoding(rows, "empty")))
    assert bool(result) == (closure(reached, family) == models)
    if not result and (text := result.counterexample and result.counterexample.details.get("program")):
        separating = Program(text, inputs=setting[0], atoms=ATOMS)
        assert all(separating.is_model(dict(zip(ATOMS, row))) for row in reached)
        assert not separating.is_model(result.counterexample.interpretation)


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["union", "intersection"]))
def test_weak_encoding_of_what_a_network_reaches(data, aggregation):
    neurons, family = support.step_units(data.draw, ATOMS, ATOMS), definite_programs(tuple(ATOMS))
    reached = oracle.network_models(neurons, ATOMS, True, aggregation)
    models = data.draw(st.sampled_from(sorted((each for each in family if reached <= each), key=len)[:3]))
    theory = Theory(
        build(neurons),
        Program(oracle.program_text(family[models])),
        "weak-encoding",
        Encoding(aggregation=aggregation),
    )
    assert bool(support.decide(theory)) == (closure(reached, family) == models)


@pytest.mark.parametrize(
    "knowledge", [Propositional("a | ~a\nb | ~b"), Program("a :- a. b :- b. a :- a, not b.")]
)
def test_a_stronger_language_needs_every_model(knowledge):
    network = Network({"a": Neuron(-0.5, {"a": 1, "b": -1}), "b": Neuron(-0.5, {"a": -1, "b": 1})})
    assert support.decide(Theory(network, knowledge, "weak-encoding")).verdict == "refuted"


def test_the_definite_model_sets_of_three_atoms():
    found = knowledge_bases("definite", 3)
    sets = {frozenset(tuple(bool(row >> k & 1) for k in range(3)) for row in members(mask)) for mask in found}
    assert sets == set(definite_programs(tuple(ATOMS)))


@pytest.mark.parametrize("language", ["normal", "definite", "acyclic-definite"])
@pytest.mark.parametrize(
    ("weights", "biases", "aggregation"),
    [
        ([0, 1], [-1.5, -0.5, 0.5], "union"),
        ([-1, 0, 1], [-0.5, 0.5], "union"),
        ([0], [-1, 0], "intersection"),
    ],
)
def test_semantic_equivalence(language, weights, biases, aggregation):
    every_base = every_network = True
    for atoms in (("a",), ("a", "b")):
        rows = list(product((False, True), repeat=len(atoms)))
        subsets = {frozenset(each) for size in range(1, 5) for each in combinations(rows, size)}
        family = {"normal": subsets, "definite": set(definite_programs(atoms))}.get(language)
        family = family or {frozenset([row]) for row in rows}
        choices = product(product(weights, repeat=len(atoms)), biases)
        units = [{"weights": dict(zip(atoms, own)), "bias": bias} for own, bias in choices]
        networks = (dict(zip(atoms, picked)) for picked in product(units, repeat=len(atoms)))
        encoded = {
            closure(oracle.network_models(each, atoms, True, aggregation), family) for each in networks
        }
        every_base &= family <= encoded
        every_network &= encoded <= family
    claim = Claim(
        "semantic-equivalence", language=language, atoms=2, weights=weights, biases=biases, satisfiable=True
    )
    result = support.decide(Theory(None, None, claim, Encoding(aggregation=aggregation)))
    assert list(map(bool, result.parts)) == [every_base, every_network]
    assert "up to 2 atoms" in result.bound


@pytest.mark.parametrize(
    "options", [{"atoms": 9}, {"atoms": "2"}, {"hidden": 2}, {"language": "horn"}, {"weights": 1}]
)
def test_a_class_that_cannot_be_enumerated_is_refused(options):
    with pytest.raises(InputError):
        support.decide(
            Theory(None, None, Claim("semantic-equivalence", **{"language": "normal", "atoms": 3, **options}))
        )
