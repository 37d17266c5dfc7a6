import csv
import itertools
import random
import re
from fractions import Fraction
from math import comb, prod
from operator import getitem

import pytest

from nesyformal.circuit import Circuit
from nesyformal.compilation import Cardinality, compile_dimacs, compile_knowledge, exact
from nesyformal.compilation.compiler import Options, compile_circuit
from nesyformal.compilation.cone import Cone
from nesyformal.compilation.race import _attempts
from nesyformal.engines.counting import count
from nesyformal.errors import InputError
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.logic.program import Program


def random_circuit(generator, variables, gates):
    circuit = Circuit()
    inputs = [circuit.input(f"v{k}") for k in range(variables)]
    pool = list(inputs)
    for _ in range(gates):
        operands = [
            generator.choice((1, -1)) * generator.choice(pool) for _ in range(generator.randint(2, 3))
        ]
        pool.append(circuit.differ(*operands[:2]) if generator.random() < 0.3 else circuit.any_of(operands))
    return circuit, inputs, pool


def models_of(circuit, root, inputs):
    rows = itertools.product((0, 1), repeat=len(inputs))
    return [row for row in rows if circuit.evaluate([root], dict(zip(inputs, row)))[0]]


@pytest.mark.parametrize("seed", range(60))
def test_every_query_equals_brute_force(seed):
    generator = random.Random(seed)
    circuit, inputs, pool = random_circuit(generator, generator.randint(1, 7), generator.randint(0, 14))
    roots = [circuit.all_of(pool[-3:]), -pool[-1], generator.choice(pool)][: 1 + seed % 3]
    order = generator.sample(range(len(inputs)), len(inputs)) if seed % 4 == 0 else None
    flat = compile_circuit(circuit, roots, inputs, order, options=Options(polish=seed % 2 == 1))
    weights = [(Fraction(generator.randint(0, 5), 3), generator.randint(1, 4)) for _ in inputs]

    for index, root in enumerate(roots):
        models = {
            row: prod(pair[1 - bit] for pair, bit in zip(weights, row))
            for row in models_of(circuit, root, inputs)
        }
        total = sum(models.values())
        assert exact.model_count(flat, index) == count(circuit, root, inputs) == len(models)
        assert exact.weighted_counts(flat, weights)[index] == total
        if not total:
            with pytest.raises(InputError, match="no model"):
                exact.marginals(flat, weights, index)
            continue
        expected = [
            Fraction(sum(w for row, w in models.items() if row[k])) / total for k in range(len(inputs))
        ]
        assert exact.marginals(flat, weights, index) == expected
        best, weight = exact.most_probable(flat, weights, index)
        assert models[tuple(best)] == weight == max(models.values())


@pytest.mark.parametrize("seed", range(25))
def test_the_two_counters_agree_beyond_truth_tables(seed, capfd):
    generator = random.Random(seed)
    circuit, inputs, pool = random_circuit(generator, 26, 34)
    root = generator.choice((1, -1)) * circuit.all_of(pool[-generator.randint(10, 30) :])
    assert count(circuit, root, inputs) == exact.model_count(compile_circuit(circuit, [root], inputs))
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("seed", range(60))
def test_each_method_in_the_race_is_right_alone(seed):
    generator = random.Random(seed)
    circuit, inputs, pool = random_circuit(generator, 9, 25)
    root = generator.choice((1, 1, -1)) * circuit.all_of(generator.sample(pool, 4))
    cone = Cone.of(circuit, [root], inputs).flattened()
    weights = [generator.getrandbits(30) / 2**30 for _ in inputs]
    chances = [(1 - Fraction(weight), Fraction(weight)) for weight in weights]
    expected = sum(prod(map(getitem, chances, row)) for row in models_of(circuit, root, inputs))
    for attempt in _attempts(cone) if cone.gates else ():
        assert attempt.advance(10**9)
        assert exact.weighted_counts(attempt.circuit, weights) == [expected]


def test_fixed_points_of_published_networks(corpus):
    with open(corpus / "bnet" / "expected.csv") as table:
        rows = [row for row in csv.DictReader(table) if row["fixed_points"]]
    assert len(rows) >= 30
    for row in rows:
        circuit, inputs, rules = Circuit(), {}, []
        for line in (corpus / "bnet" / row["file"]).read_text().splitlines():
            if (rule := line.split("#")[0].strip()) and not rule.lower().startswith("targets"):
                rule = re.sub(r"\b0\b", "false", re.sub(r"\b1\b", "true", rule))
                rules.append(parse_formula(rule.replace(",", " <-> (") + ")"))
                inputs |= {atom: circuit.input(atom) for atom in rules[-1].atoms}
        root = circuit.all_of([rule.literal(circuit, inputs) for rule in rules])
        assert count(circuit, root, list(inputs.values())) == int(row["fixed_points"]), row["file"]


def test_counts_of_the_corpus(corpus):
    with open(corpus / "constraints" / "expected.csv") as table:
        rows = [row for row in csv.DictReader(table) if row["model_count"]]
    assert len(rows) >= 10
    for row in rows:
        assert compile_dimacs(corpus / "constraints" / row["file"]).count() == int(row["model_count"]), row


def test_cardinalities_equal_binomial_sums():
    atoms = list("abcde")
    for least, most in itertools.product(range(-1, 7), [None, *range(-1, 7)]):
        compiled = compile_knowledge("", atoms, cardinalities=[Cardinality(atoms, least, most)])
        assert compiled.count() == sum(
            comb(5, k) for k in range(6) if least <= k <= (5 if most is None else most)
        )


def test_a_cardinality_does_not_blow_up():
    atoms = [f"a{k}" for k in range(120)]
    compiled = compile_knowledge("a0", atoms, cardinalities=[Cardinality(atoms, 20, 20)])
    assert compiled.count() == comb(119, 19)
    assert compiled.circuit.edges <= 4 * 120 * 21


def test_the_vtree_follows_the_structure_and_not_the_numbering():
    atoms = [f"{letter}{k}" for letter in "ab" for k in range(80)]
    compiled = compile_knowledge("\n".join(f"a{k} <-> b{k}" for k in range(80)), atoms)
    assert compiled.count() == 2**80
    assert compiled.circuit.edges < 1000


def test_programs_count_their_models():
    assert compile_knowledge(Program("a :- b. b :- a.")).count() == 2
    assert compile_knowledge(Program("a :- b. b :- a.", semantics="stable")).count() == 1
    alarm = compile_knowledge(Program("alarm :- fire. alarm :- thief.", inputs=["fire", "thief"]))
    weights = {"alarm": (1, 0), "fire": "1/10", "thief": "0.2"}
    assert alarm.weighted_count(weights) == Fraction(28, 100)
    assert alarm.marginals(weights)["fire"] == Fraction(10, 28)
    assert alarm.most_probable(weights) == ({"alarm": True, "fire": False, "thief": True}, Fraction(18, 100))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compile_knowledge("red | blue", ["rde", "blue"]), "'red' is not among.*'rde'"),
        (lambda: compile_knowledge("a", ["a", "a"]), "listed twice"),
        (lambda: compile_knowledge("a", cardinalities=[Cardinality(["b"])]), "unknown atom 'b'"),
        (lambda: compile_knowledge("a | b").weighted_count({"a": 1}), "'b' has no weight"),
        (lambda: compile_knowledge("a").weighted_count([1.5]), "not a weight"),
        (lambda: compile_knowledge("a").weighted_count([float("nan")]), "not a finite number"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
