import math
from fractions import Fraction
from random import Random

import pytest

from nesyformal import InputError, Program, Theory, encode, load_network
from nesyformal.cli import main
from tests.finite import oracle
from tests.smooth import reals

ATOMS = ["a", "b", "c", "d"]


def test_cilp_computes_t_p_on_real_states_and_is_proved_to():
    for seed in range(60):
        random = Random(seed)
        rules = reals.random_rules(random, ATOMS, random.randint(1, 7))
        inputs = [atom for atom in ATOMS[:2] if all(head != atom for head, _, _ in rules)]
        program = Program(oracle.program_text(rules), inputs=inputs, atoms=ATOMS)
        table = (network := encode("cilp", program, beta=random.choice([1, "1/2", 3]))).to_table()
        edge = reals.number(table["band"])
        for model in oracle.interpretations(ATOMS):
            state = {
                name: random.choice([edge, 1]) * (1 if model.get(name, random.random() < 0.5) else -1)
                for name in table["neurons"]
            }
            after, derived = reals.run(table, state, 3), oracle.consequences(rules, inputs, model)[0]
            assert all(after[atom] * (1 if derived[atom] else -1) >= edge for atom in ATOMS)
        assert reals.verdict(Theory(network, program), "one-step")

        def step(model, rules=rules, inputs=inputs):
            return oracle.consequences(rules, inputs, model)[0]

        converges = oracle.converges(step, oracle.interpretations(ATOMS))
        for kind in ("converges", "semantic-encoding", "theorem-4.1"):
            assert reals.verdict(Theory(network, program), kind).verdict == (
                "proved" if converges else "refuted"
            )


def test_a_dropped_literal_is_refuted_on_the_real_network():
    network = encode("cilp", Program("c :- a.", inputs=["a", "b"]))
    result = reals.verdict(Theory(network, Program("c :- a, not b.")), "one-step")
    states = result.counterexample.states
    assert len(states) == 4 and reals.is_run(network.to_table(), states)
    assert states[0]["a"] > 0 and states[0]["b"] > 0 and states[-1]["c"] > 0
    assert "band" in result.assumptions[0]


def test_cilp_agrees_with_published_numbers():
    program = Program("d :- a, b, c.")
    for weight, verdict in [("4.3366", "proved"), ("4.3364", "refuted")]:
        network = encode("cilp", program, a_min="0.7", weight=weight)
        assert reals.verdict(Theory(network), "band-invariant").verdict == verdict
    network = encode("cilp", Program("b :- a, not a.", inputs=["a"]), a_min="2/3", weight=2 * math.log(5))
    assert network.run([1] * 4, 3)[network.index["b"]] == pytest.approx(-0.886, abs=5e-4)


@pytest.mark.parametrize("method", ["cilp", "kbann"])
def test_the_command_line_round_trips(method, tmp_path):
    (tmp_path / "kb.lp").write_text("a. c :- a, not b. c :- b. out_c :- c.")
    assert main(["encode", method, str(tmp_path / "kb.lp"), "-o", str(tmp_path / "net.json")]) == 0
    program = Program((tmp_path / "kb.lp").read_text())
    network = load_network(tmp_path / "net.json")
    assert network.to_table() == encode(method, program).to_table()
    assert reals.verdict(Theory(network, program), "semantic-encoding")


def test_options_are_read_as_in_a_theory_file(tmp_path):
    knowledge, saved = tmp_path / "kb", tmp_path / "net.json"

    def table(method, text, *settings):
        knowledge.write_text(text)
        options = [word for setting in settings for word in ("--set", setting)]
        assert main(["encode", method, str(knowledge), "-o", str(saved), *options]) == 0
        return load_network(saved).to_table()

    cilp = table("cilp", "a.", "a_min=0.7", "beta=2/3", "steps=6")
    assert (str(cilp["band"]), cilp["slope"], cilp["steps"]) == ("0.7", "1/3", 6)
    gnn = table("gnn", "Red(x)", "one_hot=false", 'labels=["Red", "Blue"]')
    assert list(gnn["labels"]) == ["Red", "Blue"] and not gnn.get("one_hot")


@pytest.mark.parametrize("activation", ["step", "sigmoid"])
def test_kbann_settles_at_the_model(activation):
    for seed in range(40):
        random = Random(seed)
        rules = [rule for rule in reals.random_rules(random, ATOMS, 9, acyclic=True) if rule[0] != "a"]
        program = Program(oracle.program_text(rules), inputs=["a"])
        table = (network := encode("kbann", program, activation=activation)).to_table()
        for held in (0, 1):
            limit = reals.run(table, dict.fromkeys(table["neurons"], held), 9)
            model = {atom: limit.get(atom, 0) >= 0.5 for atom in ATOMS}
            assert oracle.is_program_model(rules, ["a"], "supported", model)
        assert reals.verdict(Theory(network, program), "semantic-encoding")


def test_omega_4_fails_just_where_floats_say():
    verdicts = set()
    for seed in range(40):
        random = Random(seed)
        atoms = [*"abcdefg"]
        rules = [rule for rule in reals.random_rules(random, atoms, 12, acyclic=True) if rule[0] not in "ab"]
        program = Program(oracle.program_text(rules), inputs=["a", "b"], atoms=atoms)
        table = (network := encode("kbann", program, activation="sigmoid", omega=4)).to_table()
        limits = [
            reals.run(table, dict.fromkeys(table["neurons"], 0) | held, 15)
            for held in reals.grid("ab", (0, 1))
        ]
        models = [{atom: limit[atom] >= 0.5 for atom in atoms} for limit in limits]
        sound = all(oracle.is_program_model(rules, ["a", "b"], "supported", model) for model in models)
        verdicts.add(verdict := reals.verdict(Theory(network, program), "semantic-encoding").verdict)
        assert verdict == ("proved" if sound else "refuted"), seed
    assert len(verdicts) == 2


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("kbann", {}, "'b' depends on itself|'c' depends on itself"),
        ("kbann", {"activation": "relu"}, "no 'relu' units"),
        ("kbann", {"omega": 0}, "positive"),
        ("cilp", {"a_min": "0.3"}, "more than 1/3"),
        ("cilp", {"a_min": 1}, "0 < a_min < 1"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(InputError, match=message):
        encode(method, Program("a :- b. b :- c, d. c :- b."), **options)


def test_the_cilp_bounds_are_proved_and_tight():
    proved = reals.verdict(Theory(None), "cilp-conditions", max_body=6, max_clauses=5)
    assert proved and "6 literals" in proved.bound and "5 rules" in proved.bound
    failure = reals.verdict(Theory(None), "cilp-conditions", weight_factor="0.999").counterexample
    assert abs(failure.states[1]["clause"]) < failure.details["a_min"]


def test_a_wrong_threshold_breaks_the_cilp_conditions(monkeypatch):
    from nesyformal.claims.cilp import conditions

    monkeypatch.setitem(conditions._GATES, "output", ("max_clauses", lambda rules: Fraction(1 - rules, 2)))
    assert "output neuron" in reals.verdict(Theory(None), "cilp-conditions").reason
