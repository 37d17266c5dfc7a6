"""`no-shortcuts`, against trying every map."""

import random
from itertools import product

import pytest

from nesyformal import Claim, Theory
from nesyformal.context import Context
from nesyformal.errors import InputError, InvalidArgument, confirm
from nesyformal.probabilistic.subject import ProgramSubject
from nesyformal.runner.decide import decide, engine_of

DIGITS = "nn(net, [X], Y, [0,...,3]) :: digit(X, Y).\n"


def shortcuts(text, query="f(X, Y, Z)", inputs=("X", "Y"), **options):
    claim = Claim("no-shortcuts", query=query, inputs=list(inputs), **options)
    return decide(Theory(ProgramSubject(text), claims=[claim]), claim)


@pytest.mark.parametrize("seed", range(30))
def test_the_list_is_that_of_brute_force(seed):
    rng = random.Random(seed)
    pairs = list(product(range(4), repeat=2))
    table = {pair: rng.randrange(2 + seed % 3) for pair in pairs}
    seen = rng.sample(pairs, rng.randint(1, 16))
    text = DIGITS + "".join(f"table({a}, {b}, {z}). " for (a, b), z in table.items())
    text += "f(X, Y, Z) :- digit(X, A), digit(Y, B), table(A, B, Z)."
    expected = {
        m for m in product(range(4), repeat=4) if all(table[m[a], m[b]] == table[a, b] for a, b in seen)
    }
    expected.remove((0, 1, 2, 3))
    result = shortcuts(text, concepts=seen, counterexamples=256)
    assert (result.verdict, result.value) == ("refuted" if expected else "proved", len(expected))
    assert "this claim is about the task" in result.assumptions[0]
    listed = [result.counterexample, *result.more_counterexamples] if expected else []
    maps = [tuple(int(each.details["map"][f"net={k}"][-1]) for k in range(4)) for each in listed]
    assert sorted(maps) == sorted(expected)


def test_too_many_to_list_are_counted():
    text = "nn(net, [X], Y, [0,...,9]) :: digit(X, Y). f(X, Y, Z) :- digit(X, A), digit(Y, B), Z is (A + B) mod 2."
    result = shortcuts(text)
    assert result.value == 2 * 5**10 - 1 and "model counter" in result.notes[-1]


def test_a_few_of_many_combinations_rule_out_every_shortcut():
    text = (
        DIGITS.replace("3", "5")
        + """number(X, Y, N) :- digit(X, A), digit(Y, B), N is 6 * A + B.
        f(A, B, C, D, Z) :- number(A, B, M), number(C, D, N), Z is M + N."""
    )
    result = shortcuts(text, "f(A, B, C, D, Z)", "ABCD")
    assert result and "1,296 combinations" in result.bound


def test_each_underscore_is_a_variable_of_its_own():
    text = DIGITS + "f(X, Y, A, B) :- digit(X, A), digit(Y, B)."
    assert shortcuts(text, "f(X, Y, _, _)", concepts=[[0, 1], [2, 3]])


def test_labels_with_chance_in_them_are_compared_as_distributions():
    noisy = DIGITS + "0.1::f(X) :- digit(X, 0). 0.5::f(X) :- digit(X, 1). 0.9::f(X) :- digit(X, 2)."
    assert shortcuts(noisy, "f(X)", ["X"])
    assert shortcuts(noisy.replace("0.9", "0.5"), "f(X)", ["X"]).value == 3


def test_networks_that_read_one_input_share_a_map():
    text = """nn(colour, [X], Y, [red, blue]) :: colour(X, Y). nn(round, [X]) :: round(X).
              stop(X) :- colour(X, red), round(X)."""
    assert shortcuts(text, "stop(X)", ["X"]).value == 3**3 - 1
    only = [[{"colour": "red", "round": True}]]
    assert shortcuts(text, "stop(X)", ["X"], concepts=only).value == 4**3 - 1


@pytest.mark.parametrize(
    "argument",
    [
        {"maps": [], "telling": [*range(16)]},
        {"maps": []},
        {"maps": [[[2], [3], [0], [1]]], "telling": [0]},
        {"maps": [], "telling": [16]},
        {"maps": [], "count": 5},
        {"maps": [[[0], [0], [0], [1]]]},
        {"maps": [[[0], [1], [2], [3]]]},
        {"maps": [[[0], [1], [2], [-2]]]},
    ],
)
def test_the_judge_refuses_a_false_argument(argument):
    from nesyformal.claims.prototypes.no_shortcuts import judge

    subject = ProgramSubject(DIGITS + "f(X, Y, Z) :- digit(X, A), digit(Y, B), Z is (A + B) mod 4.")
    context = Context(Theory(subject), lambda duty: confirm(engine_of(duty).holds(duty), "unmet"))
    claim = Claim("no-shortcuts", query="f(X, Y, Z)", inputs=["X", "Y"])
    assert judge(context, claim, {"maps": [[[2], [3], [0], [1]]], "telling": [*range(16)]}).value == 1
    with pytest.raises(InvalidArgument):
        judge(context, claim, argument)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concepts": [[0, 4]]}, "4 is not a value"),
        ({"concepts": [[0]]}, "not rows of 2"),
        ({"concepts": []}, "not rows of 2"),
        ({"inputs": ["X"]}, "non-ground|bind its variables"),
        ({"query": "f(X, Y, 99)"}, "can never hold"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        shortcuts(DIGITS + "f(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.", **options)
