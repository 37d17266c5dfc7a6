"""Every claim on finite networks, through every engine and through its certificate."""

import json
from contextlib import ExitStack
from fractions import Fraction
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesyformal import Claim, Encoding, Network, Neuron, Program, Propositional, Theory, encode
from nesyformal.catalogue import judge_of, validate
from nesyformal.context import Context
from nesyformal.evidence import boolean
from nesyformal.runner.decide import decide_with_proof
from tests.finite import oracle

ATOMS = ["a", "b", "c", "d"]
# Small cases would otherwise all go to the truth table.
ENGINES = {
    "default": {},
    "sat": {
        "engines.boolean._MAX_TABLE_INPUTS": -1,
        "engines.boolean._TRIALS": 0,
        "engines.boolean._MANY_CASES": 2,
    },
    "through T_P": {"search.finite.encodes._MANY_BITS": 0},
    "splitting and symmetry": {
        "circuit.threshold._WIDE": 2,
        "engines.boolean._MAX_TABLE_INPUTS": -1,
        "engines.boolean._TRIALS": 0,
        "engines.boolean._SLOW_TO_LOAD": 0,
        "engines.splitting._GATES_PER_SUM": 0,
        "search.finite.converges.FEW_NEURONS": 0,
        "search.finite.hunt.FEW_NEURONS": 0,
        "search.finite.hunt.MAX_TABLE_BITS": 0,
        "search.finite.union._LARGE_LOOP": 0,
    },
    "adders": {"circuit.threshold._DIAGRAM_NODES_PER_WEIGHT_BIT": 0},
    "successor table": {"search.finite.hunt._DEEP": 0, "search.finite.union._MAX_WITNESS_PERIOD": 0},
    "convergence first": {"search.finite.hunt._LARGE_UNROLLING": -1, "search.finite.union.MAX_TABLE_BITS": 0},
}
engines = pytest.mark.parametrize("engine", ENGINES)
numbers = st.sampled_from(
    [-2, -1, 1, 1, 2, Fraction(-1, 2), Fraction(3, 2), Fraction(-101, 100), Fraction(1, 50)]
)
aggregations = st.sampled_from(["union", "union", "intersection"])
formulas = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.tuples(st.just("~"), inner)
        | st.tuples(st.sampled_from(["&", "|", "^", "->", "<->"]), inner, inner)
    ),
    max_leaves=5,
)


@st.composite
def networks(draw):
    names = ATOMS[: draw(st.integers(1, 4))] + ["h1", "h2"][: draw(st.integers(0, 2))]
    neurons = {}
    for name in names:
        if draw(st.integers(0, 5)) == 0:
            neurons[name] = {"held": True}
        else:
            weights = draw(st.dictionaries(st.sampled_from(names), numbers, max_size=4))
            neurons[name] = {"bias": draw(numbers | st.just(0)), "weights": weights}
        neurons[name] |= {
            "hidden": name not in ATOMS,
            "values": draw(st.sampled_from([[0, 1]] * 4 + [[-1, 1]])),
        }
    if draw(st.integers(0, 3)) == 0:
        first, second = draw(st.sampled_from(names)), names[0]
        weights = {first: Fraction(1, 2), second: 1}
        sums = {
            sum(weight * state[name] for name, weight in weights.items())
            for state in oracle.all_states(neurons)
        }
        neurons["sum"] = {"activation": "linear", "weights": weights, "values": sorted(sums), "hidden": True}
        if not neurons[names[-1]].get("held"):
            neurons[names[-1]]["weights"]["sum"] = draw(numbers)
    return neurons


def programs(heads):
    bodies = st.lists(st.sampled_from(ATOMS), max_size=2)
    return st.lists(st.tuples(st.sampled_from([*heads, *heads, None]), bodies, bodies), max_size=5)


@st.composite
def encoded_programs(draw):
    """A network beside a program: unrelated, or one unit a rule, perhaps spoilt, so that both verdicts occur."""
    if draw(st.booleans()):
        neurons = draw(networks())
        return neurons, draw(programs([atom for atom in ATOMS if not neurons.get(atom, {}).get("held")]))
    neurons, rules = {}, draw(programs([]))[:1]
    for atom in ATOMS:
        positive, negative = draw(st.sets(st.sampled_from(ATOMS), max_size=2)), draw(st.sets(st.just("b")))
        weights = {name: (name in positive) - (name in negative) for name in ATOMS}
        slip = draw(st.sampled_from([0] * 8 + [1]))
        neurons[atom] = {"weights": weights, "bias": Fraction(1, 2) - len(positive) + slip}
        rules.append((atom, sorted(positive), sorted(negative)))
    return neurons, rules


def decide(engine, theory):
    """The verdict, which its certificate must give too."""
    validate(theory)
    (claim,) = theory.claims
    with ExitStack() as stack:
        for name, value in ENGINES[engine].items():
            stack.enter_context(patch(f"nesyformal.{name}", value))
        result, proof = decide_with_proof(theory, claim, 3, certify=True)
        assert result.verdict != "unknown", result.reason
        steps = [evidence for _, evidence in proof.evidence]
        context = Context(theory, lambda obligation: boolean.verify(obligation, steps.pop(0)))
        again = judge_of(theory, claim).judge(context, claim, json.loads(json.dumps(proof.argument)))
    assert (again.verdict, steps) == (result.verdict, [])
    return result


def build(neurons, steps=1):
    return Network({name: Neuron(**neuron) for name, neuron in neurons.items()}, steps)


def assert_cycle(neurons, counterexample):
    states = list(counterexample.states)
    assert [oracle.update(neurons, state) for state in states] == states[1:] + states[:1]
    assert counterexample.period == len(states) == len({tuple(state.values()) for state in states})


def assert_compares(result, kind, neurons, vocabulary, reached, models):
    expected = bool(reached) and (reached == models if kind == "semantic-encoding" else reached <= models)
    assert bool(result) == expected
    if not reached:
        assert "empty" in result.reason
    elif not expected:
        shown = [result.counterexample, *result.more_counterexamples]
        rows = {tuple(each.interpretation[atom] for atom in vocabulary) for each in shown}
        wrong = reached - models or models - reached
        assert rows <= wrong and len(rows) == len(shown) == min(2, len(wrong))
        for each in shown if reached - models else ():
            assert_cycle(neurons, each)


@engines
@settings(max_examples=80)
@given(networks(), st.integers(1, 3))
def test_converges(engine, neurons, steps):
    result = decide(engine, Theory(build(neurons, steps), claims=[Claim("converges", counterexamples=2)]))
    assert bool(result) == oracle.converges(
        lambda x: oracle.update(neurons, x), oracle.all_states(neurons), steps
    )
    for counterexample in filter(None, [result.counterexample, *result.more_counterexamples]):
        assert_cycle(neurons, counterexample)
        assert steps % counterexample.period
    for other in result.more_counterexamples:
        assert other.states[0] not in result.counterexample.states


@engines
@settings(max_examples=120)
@given(networks(), st.sampled_from(["neural-model", "semantic-encoding", "entails"]), aggregations, st.data())
def test_propositional_claims(engine, neurons, kind, aggregation, data):
    reached = oracle.network_models(neurons, ATOMS, False, aggregation)
    formula = data.draw(formulas)
    if data.draw(st.booleans()):  # the network's own models, give or take some
        cubes = [
            [atom if value else ("~", atom) for atom, value in zip(ATOMS, row)] for row in sorted(reached)
        ]
        formula = ("&", formula, data.draw(st.sampled_from([("~", formula), "a"])))
        for a, b, c, d in cubes:
            formula = ("|", formula, ("&", ("&", a, b), ("&", c, d)))
    models = {
        tuple(model.values()) for model in oracle.interpretations(ATOMS) if oracle.holds(formula, model)
    }
    text = oracle.written(formula)
    claim = Claim(kind, counterexamples=2, **({"formula": text} if kind == "entails" else {}))
    knowledge = Propositional("" if kind == "entails" else text, ATOMS)
    network = build(neurons, data.draw(st.integers(1, 2)))
    result = decide(engine, Theory(network, knowledge, [claim], Encoding(aggregation=aggregation)))
    assert_compares(result, kind, neurons, ATOMS, reached, models)


@engines
@settings(max_examples=60)
@given(encoded_programs(), st.sampled_from(["supported", "stable"]), st.integers(1, 2), aggregations)
def test_program_claims(engine, case, semantics, steps, aggregation):
    neurons, rules = case
    inputs = [atom for atom in ATOMS if neurons.get(atom, {}).get("held")]
    everything, states = oracle.interpretations(ATOMS), oracle.all_states(neurons)
    models = {tuple(m.values()) for m in everything if oracle.is_program_model(rules, inputs, semantics, m)}
    program = Program(oracle.program_text(rules), semantics, atoms=ATOMS)

    def verdict(kind, aggregation="union"):
        claim = Claim(kind, counterexamples=2)
        return decide(
            engine, Theory(build(neurons, steps), program, [claim], Encoding(aggregation=aggregation))
        )

    def step(state):
        return oracle.update(neurons, state)

    def operator(model):
        return oracle.consequences(rules, inputs, model)[0]

    def decode(state):
        return dict(zip(ATOMS, *oracle.decoded(neurons, state, ATOMS, True)))

    reached = oracle.network_models(neurons, ATOMS, True, aggregation)
    assert_compares(
        verdict("semantic-encoding", aggregation), "semantic-encoding", neurons, ATOMS, reached, models
    )

    failing = [x for x in states if decode(oracle.run(step, x, steps)) != operator(decode(x))]
    parts = {part.claim: part for part in verdict("theorem-4.1").parts}
    assert {name: bool(part) for name, part in parts.items()} == {
        "range": models <= {tuple(decode(state).values()) for state in states},
        "T_P converges": oracle.converges(operator, everything),
        "N converges": oracle.converges(step, states, steps),
        "one-step": not failing,
        "premise": models == {tuple(model.values()) for model in everything if operator(model) == model},
    }
    if failing:
        assert parts["one-step"].counterexample.states[0] in failing


@engines
@settings(max_examples=40)
@given(programs(ATOMS[1:]), st.booleans())
def test_core_encodes_every_program(engine, rules, open_input):
    inputs = ["a"] * open_input
    program = Program(oracle.program_text(rules), inputs=inputs, atoms=ATOMS)
    network = encode("core", program)
    assert decide(engine, Theory(network, program, ["one-step"]))
    everything = oracle.interpretations(ATOMS)
    periodic = oracle.periodic(lambda model: oracle.consequences(rules, inputs, model)[0], everything)
    models = [model for model in everything if oracle.is_program_model(rules, inputs, "supported", model)]
    assert bool(decide(engine, Theory(network, program, ["semantic-encoding"]))) == (periodic == models)
