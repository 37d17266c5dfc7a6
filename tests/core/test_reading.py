"""Files as users save them, mistakes in them, and input past the limits."""

from fractions import Fraction

import clingo
import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nesyformal
from nesyformal import Claim, InputError, Network, Neuron, Program, Propositional, Theory
from nesyformal.formats.bnet import read_bnet
from nesyformal.formats.dimacs import read_dimacs
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.logic.knowledge import Source
from tests.finite import oracle

FILES = {
    "formulas.toml": '[network]\nfile = "n.json"\n[knowledge]\nlogic = "propositional"\nfile = "k.txt"\n',
    "dimacs.toml": '[network]\nfile = "n.bnet"\n[knowledge]\nlogic = "propositional"\nfile = "k.cnf"\n',
    "program.toml": '[network]\nfile = "n.json"\n[knowledge]\nlogic = "program"\nfile = "k.lp"\n',
    "n.json": '{"neurons": {\n "größe": {"held": true},\n "b": {"bias": -0.1, "weights": {"größe": "1/10"}}\n}}\n',
    "n.bnet": "Targets, Factors\n# note\nx1, x2 & 1 | 0\n",
    "k.txt": "# note\ngröße → b\n¬größe -> not b\n",
    "k.cnf": "c note\np cnf 2 2\n1 -2 0 -1\n 2 0\n%\n0\n",
    "k.lp": "%* note *%\nb :- größe. % note\n",
}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: "\n\n" + text.replace("\n", "  \n\n").rstrip(),
    ],
)
def test_ordinary_variants_give_the_clean_verdict(tmp_path, saved):
    for name, text in FILES.items():
        claim = '[[claims]]\nkind = "semantic-encoding"\n' * name.endswith(".toml")
        (tmp_path / name).write_bytes(saved(text + claim).encode())
    assert [result.verdict for result in nesyformal.check(tmp_path)] == ["proved"] * 3


THEORY = """[network.neurons]
a = { bias = 1, weights = { b = 1 } }
b = { bias = -1 }

[knowledge]
logic = "program"
text = '''
a.
c :- b.
'''

[[claims]]
kind = "converges"

[[claims]]
kind = "entails"
formula = "a"
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("b = { bias = -1 }", "b = { bais = -1 }", 3, "did you mean 'bias'"),
        ("b = { bias = -1 }", "b = { weights = { z = 1 } }", 3, "unknown neuron 'z'"),
        ("b = { bias = -1 }", "b = { bias = nan }", 3, "not a finite number"),
        ("b = { bias = -1 }", "b = { bias = -inf }", 3, "not a finite number"),
        ("b = { bias = -1 }", "b = { bias = 1e999999999 }", 3, "digits"),
        ("b = { bias = -1 }", 'b = { bias = "1e-999999999" }', 3, "digits"),
        ("b = { bias = -1 }", 'b = { bias = "1/0" }', 3, "not a number"),
        ("b = { bias = -1 }", "b = { bias = true }", 3, "not a number"),
        ("b = { bias = -1 }", 'b = { hidden = "no" }', 3, "true or false"),
        ("b = { bias = -1 }", "b = { weights = { c = 1 }, held = true }", 3, "unknown neuron"),
        ("b = { bias = -1 }", 'b = { bias = 2, activation = "linear" }', 3, "not among its values"),
        ("b = { bias = -1 }", "b = { bias = -1", 3, "not valid TOML"),
        ("a = { bias = 1, weights = { b = 1 } }", "a = { held = true }", 8, "held input"),
        ('"program"', '"prolog"', 6, "unknown logic"),
        ("c :- b.", "c :- b", 9, "does not end"),
        ("c :- b.", "{ c } :- b.", 9, "choice rule"),
        ("c :- b.", "c ; d :- b.", 9, "disjunction"),
        ("c :- b.", "c(X) :- b(X), X != 1.", 9, "comparison"),
        ("c :- b.", "c(1..3).", 9, "interval"),
        ("c :- b.", "c(X+1) :- b(X).", 9, "arithmetic"),
        ("c :- b.", "c(f(X)) :- b(X).", 9, "function term"),
        ("c :- b.", "#show c/0.", 9, "#show"),
        ("c :- b.", "0.5::c.", 9, "probabilistic"),
        ("c :- b.", "C :- b.", 9, "variable"),
        ("c :- b.", "c :- true.", 9, "Prolog"),
        ("c :- b.", "c(A,B,C,D,E,F,G,H,I,J) :- b(1,2,3,4,5,6,7,8,9).", 9, "grounding"),
        ('kind = "entails"', 'kind = "entail"', 15, "did you mean 'entails'"),
        ('formula = "a"', 'formula = "aa"', 15, "outside the vocabulary"),
        ('formula = "a"', "", 15, "lacks `formula`"),
        ('kind = "converges"', 'kind = "converges"\nexpects = "refuted"', 12, "did you mean 'expect'"),
    ],
)
def test_mistakes_are_located(tmp_path, old, new, line, cause):
    path = tmp_path / "theory.toml"
    path.write_text(THEORY.replace(old, new))
    with pytest.raises(InputError) as caught:
        nesyformal.check(path)
    assert (caught.value.file, caught.value.line) == (str(path), line)
    assert cause in str(caught.value) and caught.value.remedy


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("n.bnet", b"a, b\na, !b\n", "already has a rule"),
        ("n.bnet", b"a, b, 0.5\n", "second comma"),
        ("n.bnet", b"a, \xe9\n", "not UTF-8"),
        ("n.json", b'{"neurons": {"a": {}, "a": {}}}', "twice"),
        ("n.json", b'{"neurons": {"a": {"bias": NaN}}}', "not a finite number"),
        ("n.json", b"[" * 100_000, "nested"),
        ("n.json", b'{"format": 99}', "upgrade"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_networks(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        nesyformal.load_network(tmp_path / name)


@pytest.mark.parametrize("text", ["p cnf 2 2\n1 0\n", "p cnf 2 1\n1 2\n", "p cnf 1 1\n2 0\n", "1 0\n"])
def test_dimacs_that_may_be_cut_short_is_refused(text):
    with pytest.raises(InputError):
        read_dimacs(Source(text))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("~a & b | c ^ a -> b <-> c", "((((~a & b) | c) ^ a) -> b) <-> c"),
        ("a -> b -> c", "a -> (b -> c)"),
        ("not(a) and !b or ¬c", "(~a & ~b) | ~c"),
        ("NOT(a) AND b", "~a & b"),
        ("AND <-> p(x, y)", '"AND" <-> p(x,y)'),
    ],
)
def test_formula_syntax(text, meaning):
    assert str(parse_formula(text)) == meaning


def test_wide_and_deep_input():
    names = [f"a{number}" for number in range(1000)]
    neurons = {name: Neuron(held=True) for name in names} | {"all": Neuron(-1000, dict.fromkeys(names, 1))}
    program = Program(f"all :- {', '.join(names)}.")
    assert nesyformal.check(Theory(Network(neurons), program, ["one-step"]))[0]
    wide = " & ".join(f"(all -> {names[number % 1000]})" for number in range(20_000))
    deep = "(~" * 20_001 + "all" + ")" * 20_001
    claims = [Claim("entails", formula=wide), Claim("entails", formula=deep)]
    assert [result.verdict for result in nesyformal.check(Theory(Network(neurons), claims=claims))] == [
        "proved",
        "refuted",
    ]


PIECES = [
    "a",
    "B",
    "not ",
    "(",
    ")",
    ",",
    ".",
    ":-",
    "~",
    "&",
    "->",
    "-",
    '"',
    "%",
    "%*",
    "#",
    "\n",
    " ",
    "0",
    "1",
    "_",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, "p cnf 1 1\n", "'"]) | st.characters(), max_size=12).map("".join))
def test_any_text_gives_a_result_or_a_located_error(text):
    for read in (Propositional, lambda source: Program(source).atoms, read_bnet, read_dimacs):
        try:
            read(Source(text, "file"))
        except InputError as error:
            assert error.file == "file" and error.line


ground_atoms = st.sampled_from(["p(1)", "p(k)", "-p(k)", "q(1,k)", "r"])
open_atoms = ground_atoms | st.sampled_from(["p(X)", "-p(X)", "q(X,Y)", "q(Y,Y)"])
bodies = st.lists(open_atoms, max_size=2)


@settings(max_examples=60)
@given(st.lists(st.tuples(open_atoms | st.none(), bodies, bodies), max_size=4), st.booleans())
def test_programs_with_variables_against_clingo(rules, stable):
    rules = [*rules, ("r", ["p(1)"], ["p(k)"])]
    program = Program(oracle.program_text(rules), "stable" if stable else "supported")
    true_sets = (
        frozenset(filter(m.get, m)) for m in oracle.interpretations(program.atoms) if program.is_model(m)
    )
    doubled = "" if stable else "not not "
    guarded = [(head, ["d(X)", "d(Y)", *(doubled + atom for atom in pos)], neg) for head, pos, neg in rules]
    control = clingo.Control(["0", "--warn=none"])
    control.add("d(1;k).\n" + oracle.program_text(guarded))
    control.ground([("base", [])])
    with control.solve(yield_=True) as answers:
        theirs = {frozenset(str(atom) for atom in m.symbols(atoms=True) if atom.name != "d") for m in answers}
    assert set(true_sets) == theirs


def test_a_held_neuron_ignores_its_inputs_with_a_note():
    network = Network.from_arrays([[0, -1], [1, 0]], [-1, -1], held=["x1"])
    claims = [Claim("entails", formula=formula) for formula in ("x1 <-> x2", "~x1")]
    kept, lost = nesyformal.check(Theory(network, claims=claims))
    assert kept and not lost
    assert "held neuron 'x1' are ignored" in kept.notes[0]


def test_held_inputs_bring_their_constants():
    network = Network({"edge(a, b)": Neuron(held=True), "linked(a)": Neuron(-1, {"edge(a, b)": 1})})
    assert nesyformal.check(Theory(network, Program("linked(X) :- edge(X, _)."), ["one-step"]))[0]


def test_floats_are_binary_and_survive_saving(tmp_path):
    weights = numpy.array([[0.1, 0], [1e-300, 0.2]])
    network = Network.from_arrays(weights, numpy.float32([-0.1, 1]), ["a", "b"], hidden=["b"], steps=2)
    nesyformal.save_network(network, tmp_path / "n.json")
    loaded = nesyformal.load_network(tmp_path / "n.json")
    assert (loaded.units, loaded.steps, loaded.visible) == (network.units, 2, ["a"])
    assert Fraction(loaded.neurons["a"].weights["a"]) == Fraction(0.1) != Fraction(1, 10)
    assert network.update((1, 0)) == (0, 1)  # float32's 0.1 is the larger
