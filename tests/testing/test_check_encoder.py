import os
import subprocess
import sys
from functools import partial
from itertools import combinations_with_replacement, product
from pathlib import Path

import pytest
from hypothesis import find, given, settings

import nesyformal
from nesyformal import Encoding, InputError, Network, Neuron, Program
from nesyformal.logic.penalty import Penalty
from nesyformal.testing import EncoderFailure, check_encoder, strategies
from nesyformal.testing.families import FAMILIES
from tests.testing.planted import BUGS, counter, layered

QUICK = {"size": 3, "examples": 0}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def failure_of(*arguments, **options):
    with pytest.raises(EncoderFailure) as caught:
        check_encoder(*arguments, **options)
    return caught.value


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_found_shrunk_and_reproduced(bug):
    failure = failure_of(*BUGS[bug])
    assert len(str(failure.knowledge).splitlines()) <= 3
    (again,) = nesyformal.check(failure.path)
    assert again.verdict == failure.result.verdict == "refuted"
    assert again.counterexample.states == failure.result.counterexample.states
    assert f"nesyformal check {failure.path}" in str(failure)


@pytest.mark.parametrize(
    ("bug", "minimum", "active"),
    [
        ("a dropped fact", "a.\n", 0),
        ("overwritten weights on repeated literals", "a :- a, a.\n", 1),
        ("rules joined by AND", "a.\na :- a.\n", 0),
        ("bodies cut at four literals", "a :- a, a, a, a, b.\n", 1),
    ],
)
def test_random_failures_shrink_to_the_minimum(bug, minimum, active):
    failure = failure_of(BUGS[bug][0], "horn", size=0)
    assert sorted(str(failure.knowledge)) == sorted(minimum)
    assert sum(failure.result.counterexample.states[0].values()) == active


@pytest.mark.parametrize(
    ("encoder", "family", "claims"),
    [(layered, "program", None), (layered, "acyclic", "theorem-4.1"), (counter, "cnf", None)],
)
def test_a_correct_encoder_passes_and_only_instances_are_claimed(encoder, family, claims):
    report = check_encoder(encoder, family, claims=claims, size=3, examples=30)
    assert report.enumerated + report.unsatisfiable >= len(list(FAMILIES[family].every(3, 3)))
    assert report.proved > report.enumerated
    assert str(report).startswith(f"{report.proved} instances proved")
    assert bool(report.unsatisfiable) == (family == "cnf")
    assert not Path(".nesyformal").exists()


def test_enumeration_misses_no_program():
    literals = ["a", "b", "not a", "not b"]
    bodies = [body for length in range(4) for body in combinations_with_replacement(literals, length)]
    rules = {
        h + f" :- {', '.join(body)}" * bool(body) + ".": 1 + len(body) for h, body in product("ab", bodies)
    }
    expected = []
    for count in range(1, 5):
        short = [rule for rule in rules if rules[rule] <= 5 - count]
        chosen = combinations_with_replacement(short, count)
        expected += [sorted(program) for program in chosen if sum(map(rules.get, program)) <= 4]
    assert sorted(sorted(map(str, sketch)) for sketch in FAMILIES["program"].every(2, 4)) == sorted(expected)


def test_an_encoder_cannot_pass_by_changing_its_input():
    def forgetful(program):
        program.written[:] = program.written[:1]
        return layered(program)

    assert len(failure_of(forgetful, **QUICK).knowledge.rules) == 2
    assert len(failure_of(forgetful, strategies.horn_programs(max_sentences=3)).knowledge.rules) == 2


def test_an_exception_is_shrunk_and_shown():
    def fragile(program):
        [1 / (len(rule.negative) < 2) for rule in program.rules]
        return layered(program)

    failure = failure_of(fragile, size=0)
    assert str(failure.knowledge) == "a :- not a, not a.\n"
    assert "ZeroDivisionError" in str(failure) and "in fragile" in str(failure)
    assert failure.result is failure.path is None


@pytest.mark.parametrize(("stop", "words"), [(lambda: os._exit(9), "died"), (lambda: None, "took over")])
def test_a_crash_or_a_hang_names_the_knowledge_base(stop, words):
    def stuck(program):
        while program.rules[0].negative:
            stop()
        return layered(program)

    failure = failure_of(stuck, timeout=0.2, **QUICK)
    assert str(failure.knowledge) == "a :- not a.\n" and words in str(failure)


def test_where_narrows_the_family_but_not_to_nothing():
    encoder = BUGS["negation ignored"][0]
    report = check_encoder(encoder, where=lambda program: not any(r.negative for r in program.rules), **QUICK)
    assert report.proved == len(list(FAMILIES["horn"].every(3, 3))) and report.excluded
    assert "no knowledge base was tried" in str(failure_of(encoder, where=lambda _: False, **QUICK))


def test_an_encoder_may_return_its_encoding():
    def constant(program):
        return Network({"n": Neuron()}), Encoding({"n": "a"})

    failure = failure_of(constant, atoms=1, **QUICK)
    assert str(failure.knowledge) == "a :- a.\n"
    assert nesyformal.load_theory(failure.path).encoding.atoms == {"n": "a"}


def test_atoms_without_a_neuron_are_reported():
    def heads_only(program):
        heads = {rule.head for rule in program.rules}
        rules = [r._replace(negative=tuple(heads.intersection(r.negative))) for r in program.rules]
        return layered(Program([rule for rule in rules if heads.issuperset(rule.positive)], atoms=heads))

    assert "no visible neuron matches the atom" in str(check_encoder(heads_only, **QUICK))


@pytest.mark.parametrize(
    ("encoder", "options", "message"),
    [
        (layered, {"family": "horm"}, "did you mean 'horn'"),
        (layered, {"claims": "one_step"}, "did you mean 'one-step'"),
        (layered, {"claims": []}, "at least one"),
        (layered, {"max_rules": 3}, "max_sentences"),
        (layered, {"family": [Program("a.")]}, "Hypothesis strategy"),
        (layered, {"where": lambda program: program.rules[1]}, "`where` raised IndexError"),
        (lambda program: None, {}, "returned a NoneType"),
    ],
)
def test_misuse_is_named(encoder, options, message):
    with pytest.raises(InputError, match=message):
        check_encoder(encoder, **options)


@settings(max_examples=40)
@given(strategies.horn_programs(max_atoms=4), strategies.acyclic_programs())
def test_strategies_keep_to_their_family(horn, acyclic):
    assert len(horn.atoms) <= 4 and not any(rule.negative for rule in horn.rules)
    pending = set(acyclic.atoms)
    for _ in acyclic.atoms:
        pending = {rule.head for rule in acyclic.rules if pending & {*rule.positive, *rule.negative}}
    assert not pending


def test_strategies_reach_the_awkward_cases():
    find(strategies.programs(), lambda program: any(set(r.positive) & set(r.negative) for r in program.rules))
    find(strategies.cnfs(max_atoms=1), lambda cnf: not any(cnf.is_model({"a": v}) for v in (False, True)))


def test_the_example_passes_and_catches_the_bug_that_it_names(tmp_path):
    example = Path(__file__).resolve().parents[2] / "examples" / "encoder_under_test"
    for file in example.glob("*.py"):
        Path(file.name).write_text(file.read_text().replace("]] += 1", "]] = 1"))
    command = [sys.executable, "-m", "pytest", "-q", "-Werror", "-k", "consequences or ship"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "a :- a, a." in ran.stdout and "1 failed, 1 passed" in ran.stdout


def test_cilp_passes_with_its_band_named_and_fails_with_a_light_weight():
    report = check_encoder(partial(nesyformal.encode, "cilp"), **QUICK)
    assert "assuming the band" in str(report)
    failure = failure_of(partial(nesyformal.encode, "cilp", a_min="0.7", weight=2), **QUICK)
    assert failure.result.verdict == nesyformal.check(failure.path)[0].verdict == "refuted"
    assert len(failure.knowledge.rules) == 1


def test_a_penalty_encoder_that_lets_a_repeated_line_overwrite():
    def overwriting(knowledge):
        return nesyformal.encode("hopfield", Penalty("\n".join(dict.fromkeys(str(knowledge).splitlines()))))

    options = {"claims": "neural-model", "atoms": 1, **QUICK}
    assert check_encoder(partial(nesyformal.encode, "hopfield"), "penalty", **options).proved > 30
    failure = failure_of(overwriting, "penalty", **options)
    assert str(failure.knowledge) == "1: a\n1: a\n1: ~a\n"
    assert nesyformal.check(failure.path)[0].verdict == "refuted"
