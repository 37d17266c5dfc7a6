"""Plain ProbLog: against the corpus, and against the possible worlds of random programs."""

import csv
import json
import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

from nesyformal.cli import main
from nesyformal.errors import InputError
from nesyformal.probabilistic import inference
from nesyformal.probabilistic.inference import probabilities


def test_the_corpus_agrees(corpus):
    causes = {"InconsistentEvidenceError": "inconsistent", "NegativeCycle": "Negative cycle"}
    expected = {}
    with open(corpus / "problog" / "expected.csv") as table:
        for row in csv.DictReader(table):
            expected.setdefault(row["file"], {})[row["query"]] = row["expected"]
    assert len(expected) == 21
    for file, answers in expected.items():
        text = (corpus / "problog" / file).read_text()
        if "ERROR" in answers:
            with pytest.raises(InputError, match=causes[answers["ERROR"]]):
                probabilities(text)
        else:
            assert probabilities(text) == pytest.approx({q: float(p) for q, p in answers.items()}, abs=1e-9)


def random_program(rng):
    """Rules are (heads with tenths, positive body, negative body). Only a lower stratum is negated."""
    strata = [["a", "b"], ["c", "d", "e"], ["f", "g", "h"]]
    rules = [([(atom, rng.randint(0, 10))], [], []) for atom in strata[0]]
    for level in (1, 2):
        lower = [atom for stratum in strata[:level] for atom in stratum]
        for atom in strata[level] * 2:
            body = rng.sample(lower + strata[level] * 2, rng.randint(1, 2))
            rules.append(([(atom, 10)], body, rng.sample(lower, rng.randint(0, 1))))
        for _ in range(2):
            heads = [(atom, rng.randint(1, 5)) for atom in rng.sample(strata[level], rng.randint(1, 2))]
            rules.append((heads, rng.sample(lower + strata[level], rng.randint(0, 1)), []))
    return strata, rules


def worlds(strata, rules):
    outcomes = [
        [(head, tenths) for head, tenths in [*heads, (None, 10 - sum(t for _, t in heads))] if tenths]
        for heads, _, _ in rules
    ]
    for chosen in product(*outcomes):
        true = set()
        for stratum in strata:
            for _ in stratum:
                for (head, _), (_, positive, negative) in zip(chosen, rules):
                    if head in stratum and true.issuperset(positive) and true.isdisjoint(negative):
                        true.add(head)
        yield true, prod(Fraction(tenths, 10) for _, tenths in chosen)


@pytest.mark.parametrize("seed", range(60))
def test_random_programs_agree_with_their_possible_worlds(seed, monkeypatch):
    # Compiled, swept query by query, and swept together, in turn.
    monkeypatch.setattr(inference, "_WIDTHS", [(), (0,), (10**6,)][seed % 3])
    rng = random.Random(seed)
    strata, rules = random_program(rng)
    evidence = {atom: rng.random() < 0.5 for atom in rng.sample("abcdefgh", rng.randint(0, 2))}
    lines = [
        "; ".join(head if tenths == 10 else f"{tenths / 10}::{head}" for head, tenths in heads)
        + f" :- {', '.join(['true', *positive, *(f'not {atom}' for atom in negative)])}."
        for heads, positive, negative in rules
    ]
    lines += [f"evidence({atom}, {str(holds).lower()})." for atom, holds in evidence.items()]
    text = "\n".join(lines + [f"query({atom})." for atom in "abcdefgh"])
    fitting = [
        (true, p) for true, p in worlds(strata, rules) if all((a in true) == v for a, v in evidence.items())
    ]
    if not fitting:
        with pytest.raises(InputError, match="inconsistent"):
            probabilities(text)
        return
    total = sum(p for _, p in fitting)
    expected = {atom: float(sum(p for true, p in fitting if atom in true) / total) for atom in "abcdefgh"}
    assert probabilities(text) == pytest.approx(expected, abs=1e-12)


def test_a_call_with_a_repeated_variable_spoils_no_other():
    text = "0.3::e(3). 0.9::p(3, 1). p(X, 1) :- e(X). same(X) :- p(X, X). query(same(_)). query(p(3, 1))."
    assert probabilities(text)["p(3,1)"] == pytest.approx(1 - 0.7 * 0.1)
    text = "0.3::e(f(1)). e(2). p(X, f(Y), Y) :- \\+ e(X). q :- p(Z, Z, 1). query(q)."
    assert probabilities(text) == {"q": pytest.approx(0.7)}


def test_a_negated_cycle_within_a_cycle_is_no_negative_cycle():
    text = "0.5::b. 0.5::c. p :- p. p :- b. s :- s. s :- c, \\+ p. query(s)."
    assert probabilities(text) == {"s": 0.25}


@pytest.mark.parametrize("body", ["\\+ a", "b, \\+ c", "findall(x, \\+ a, [])"])
def test_a_negative_cycle_is_refused(body):
    with pytest.raises(InputError, match="ycle"):
        probabilities(f"0.5::b. c :- a. a :- {body}. query(a).")


def test_a_long_chain_of_observations_agrees_with_filtering():
    seen = [step % 3 == 0 for step in range(100)]
    text = """0.5::wet(0). 0.7::wet(T) :- T > 0, S is T-1, wet(S). 0.2::wet(T) :- T > 0, S is T-1, \\+wet(S).
              0.9::coat(T) :- wet(T). 0.1::coat(T) :- \\+wet(T). query(wet(100)). """
    text += " ".join(f"evidence(coat({step}), {str(coat).lower()})." for step, coat in enumerate(seen))
    wet = 0.5
    for coat in seen:
        fits = 0.9 if coat else 0.1
        wet = 0.2 + 0.5 * wet * fits / (wet * fits + (1 - wet) * (1 - fits))
    assert probabilities(text) == {"wet(100)": pytest.approx(wet)}


def test_unknown_predicates_can_be_made_to_fail():
    assert probabilities(":- unknown(fail). 0.5::a :- \\+ b. query(a).") == {"a": 0.5}


def test_rare_events_and_much_evidence_do_not_underflow():
    assert probabilities("1.0e-20::a. query(a).") == {"a": 1e-20}
    text = """0.5::loud. 0.001::heard(N) :- loud, between(1, 150, N). 0.001::heard(N) :- \\+loud, between(1, 150, N).
              evidence(heard(N)) :- between(1, 150, N). query(loud)."""
    assert probabilities(text) == {"loud": pytest.approx(0.5)}


def test_a_range_is_expanded_only_in_code():
    text = "% [9,...,0]\n:- use_module(library(lists)).\n0.5::p(X) :- member(X, [1,2,...,4]). query(p(_))."
    assert probabilities(text) == {f"p({k})": 0.5 for k in (1, 2, 3, 4)}


def test_the_command_prints_json_alone(tmp_path, capfd):
    (tmp_path / "more.pl").write_text("0.25::b.\n")
    text = "\ufeff:- consult('more.pl').\r\nt(0.5)::a.\r\nc :- a, b, writenl(hi).\r\nquery(c). query(\\+a). % end"
    (tmp_path / "p.pl").write_bytes(text.encode())
    assert main(["query", str(tmp_path / "p.pl"), "--json"]) == 0
    assert json.loads(capfd.readouterr().out) == {"c": 0.125, "\\+a": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5::a.\nb :- a,, a.\nquery(b).", "p.pl:2: "),
        ("0.5::a.\n1.5::b.\nquery(a).", "p.pl:2: the probability 1.5"),
        ("\n0.6::a; 0.6::b.\nquery(a).", "p.pl:2: the probabilities of an annotated disjunction"),
        ("w(0.6).\nP::a; P::b :- w(P).\nquery(a). query(b).", "add up to more than 1"),
        ("high::a. query(a).", "high is not a probability"),
        ("a :- b.\nquery(a).", "p.pl:1: No clauses found for 'b/0'"),
        ("0.5::a.\nquery(a)\n\n", "p.pl:2: Incomplete statement"),
        ("0.5::a.", "no query"),
        ("", "no query"),
        ("0.5::a. evidence(a, maybe). query(a).", "neither true nor false"),
        ("a :- X is 1/0. query(a).", "p.pl"),
        ("nn(net, [X], Y, [0,1]) :: d(X, Y). query(d(a, 0)).", "neural predicates"),
        ("p([9,...,0]). query(p(_)).", "p.pl:1: [9,...,0] is not a run"),
        (":- consult(absent).\nquery(true).", "no such file"),
        (":- use_module(library(db)).\nquery(true).", "may run no code"),
    ],
)
def test_bad_programs_are_explained(tmp_path, capfd, text, message):
    (tmp_path / "p.pl").write_text(text)
    assert main(["query", str(tmp_path / "p.pl")]) == 2
    assert message in capfd.readouterr().err


def test_a_mistake_in_a_loaded_file_is_placed_there(tmp_path):
    (tmp_path / "more.pl").write_text("a.\nb :- a,, a.\n")
    with pytest.raises(InputError, match=r"more\.pl:2: "):
        probabilities(":- consult(more). query(a).", str(tmp_path / "p.pl"))


def test_the_program_of_a_theory_runs_no_goal_while_it_is_read(tmp_path, capfd):
    program = "p(N) :- M is N + 1, p(M).\n:- use_module(library(lists)), p(0)."
    claim = '[[claims]]\nkind = "self-classified"'
    (tmp_path / "t.toml").write_text(f"[network]\ntype = 'deepproblog'\ntext = '''\n{program}'''\n{claim}")
    assert main(["check", str(tmp_path / "t.toml")]) == 2
    assert "t.toml:5: the program runs p(0)" in capfd.readouterr().err


@pytest.mark.parametrize(
    "load", [":- use_module('{}'). a.", "a :- findall(x, load, L). load :- use_module('{}')."]
)
def test_a_program_cannot_load_python(tmp_path, load):
    module = tmp_path / "module.py"
    module.write_text("open(__file__ + '.ran', 'w').close()")
    with pytest.raises(InputError, match="may run no code"):
        probabilities(load.format(module) + " query(a).")
    assert not (tmp_path / "module.py.ran").exists()


def test_an_endless_program_times_out(tmp_path, capfd):
    (tmp_path / "p.pl").write_text("p(N) :- M is N + 1, p(M). query(p(0)).")
    assert main(["query", str(tmp_path / "p.pl"), "--timeout", "0.3"]) == 3
    assert "time ran out" in capfd.readouterr().err


@pytest.mark.parametrize("step", ["edge(X, Y), path(Y, Z)", "path(X, Y), path(Y, Z)"])
@pytest.mark.parametrize("seed", range(6))
def test_paths_in_cyclic_graphs(seed, step):
    edges = random.Random(seed).sample([*product(range(4), repeat=2)], 9)
    expected = dict.fromkeys(range(4), 0.0)
    for present in product((0, 1), repeat=len(edges)):
        reached = set()
        for _ in range(4):
            reached |= {b for (a, b), there in zip(edges, present) if there and a in {0, *reached}}
        for node in reached:
            expected[node] += prod(0.7 if there else 0.3 for there in present)
    text = "".join(f"0.7::edge({a}, {b}). " for a, b in edges)
    text += f"path(X, Z) :- edge(X, Z). path(X, Z) :- {step}. query(path(0, N)) :- between(0, 3, N)."
    assert probabilities(text) == pytest.approx({f"path(0,{n})": p for n, p in expected.items()})
