import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesyformal import InputError
from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.logic.first_order import FirstOrder
from nesyformal.logic.first_order_syntax import parse_first_order
from tests.first_order import support

ATOMS = [f"P({x})" for x in range(3)] + [f"R({x},{y})" for x in range(3) for y in range(3)]


@settings(max_examples=250)
@given(support.sentences({"P": 1, "R": 2}), st.randoms(use_true_random=True))
def test_gates_and_plain_evaluation_agree_with_brute_force(sentence, random):
    text = support.written(sentence)
    knowledge, circuit = FirstOrder(text, **support.STRUCTURE), Circuit()
    inputs = {atom: circuit.input(atom) for atom in knowledge.atoms}
    root = knowledge.models(circuit, inputs)
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        model = {atom: random.random() < share for atom in ATOMS}
        expected = support.holds(sentence, model, {})
        assert knowledge.is_model({atom: model[atom] for atom in inputs}) == expected
        assert circuit.evaluate([root], {node: model[atom] for atom, node in inputs.items()}) == [expected]
    assert parse_first_order(str(parse_first_order(text))) == parse_first_order(text)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("forall x: P(x) -> Q", "forall x: (P(x) -> Q)"),
        ("∀x P(x) → Q", "(forall x: P(x)) -> Q"),
        ("∀x.∃y. ¬x = y ∧ R(x, y)  # a comment", "forall x: exists y: (~(x = y)) & R(x,y)"),
        ("A -> B -> C | D & E", "A -> (B -> (C | (D & E)))"),
        ("forall x, y in S, z: x - 1 + y * 2 <= z", "forall x in S, y in S, z: ((x - 1) + (y * 2)) <= z"),
        ("exists>1 x: P(x)", "exists>=2 x: P(x)"),
    ],
)
def test_precedence(text, meaning):
    assert parse_first_order(text) == parse_first_order(meaning)


def test_a_guard_makes_a_partial_term_harmless():
    knowledge = FirstOrder("forall x: x < 2 -> (P(x) <-> ~P(x + 1))", 3)
    assert knowledge.atoms == ("P(0)", "P(1)", "P(2)")
    assert knowledge.is_model({"P(0)": True, "P(1)": False, "P(2)": True})
    (why,) = knowledge.broken({"P(0)": True, "P(1)": False, "P(2)": False})
    assert why.startswith("at x = 1: forall")


def test_names_are_ordered_as_listed_and_functions_may_be_python():
    knowledge = FirstOrder("forall x: x != top -> x < up(x)", ["z", "a"], {"top": "a", "up": {"z": "a"}.get})
    assert knowledge.models(Circuit(), {}) == TRUE
    assert knowledge.query("a < z").models(Circuit(), {}) == FALSE
    assert knowledge.to_table()["functions"] == {"top": "a", "up": {"z": "a"}}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("P(x)", {}, "neither a bound variable nor an element"),
        ("forall x: P(f(x))", {}, "not pinned"),
        ("forall x: P(f(x))", {"functions": {"f": {0: 1}}}, r"P\(f\(1\)\) is undefined"),
        ("forall x: P(x + 1)", {}, r"P\(3\) is undefined"),
        ("P(0) & P(0, 1)", {}, "2 arguments here"),
        ("forall x in S: P(x)", {}, "no sort"),
        ("forall x: x", {}, "stands where a formula should"),
        ("forall x: 0 < x < 2", {}, "stands where a term should"),
        ("forall x: P(x", {}, "ends where"),
        ("(" * 500 + "P" + ")" * 500, {}, "nests more than"),
        ("P", {"functions": {"f": {0: 7}}}, "not in the domain"),
        ("P", {"domain": []}, "not a domain"),
        ("P", {"domain": 10**12}, "not a domain"),
        ("P", {"domain": ["a b"]}, "cannot be an element"),
        ("forall x, y, z: P(x) | P(y) | P(z)", {"domain": 1000}, "over the limit"),
    ],
)
def test_bad_input_names_its_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        FirstOrder(text, **{"domain": 3, **options})
