import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import nesyformal
from nesyformal import Claim, Encoding, Formula, InputError, Network, Neuron, Program, Propositional, Theory
from nesyformal.formats.theory_writer import save_theory
from nesyformal.testing import assert_proved
from nesyformal.testing.plugin import looks_like_a_theory

BLINKER = "[network.neurons]\nlamp = { weights = { lamp = -1 } }\n"
CLAIMS = '[[claims]]\nkind = "converges"\n[[claims]]\nkind = "converges"\nexpect = "refuted"\n'
UNRELATED = [
    '[network]\nhost = "localhost"\nkind = "bridge"\n',
    '[network]\nport = 1\n[[claims]]\nissuer = "us"\n',
    "[network.neurons]\ncount = 100\n",
    "not toml at all \udcff",
]


def run_pytest(folder, *options):
    command = [sys.executable, "-m", "pytest", "-q", "-rA", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120).stdout


def test_each_claim_is_a_test_and_bad_input_fails_alone(tmp_path):
    (tmp_path / "blinker.toml").write_text(BLINKER + CLAIMS)
    (tmp_path / "typo.toml").write_text(BLINKER + "oops = {\n" + CLAIMS)
    output = run_pytest(tmp_path, "--strict-markers", "-m", "nesyformal")
    assert "FAILED blinker.toml::converges-1" in output and "PASSED blinker.toml::converges-2" in output
    assert "update  lamp" in output and "typo.toml:3: this is not valid TOML" in output
    assert "2 failed, 1 passed" in output and "Traceback" not in output


def test_an_unrelated_suite_is_left_alone_and_loads_nothing(tmp_path):
    for number, text in enumerate(UNRELATED):
        (tmp_path / f"config{number}.toml").write_text(text, errors="surrogateescape")
    (tmp_path / "test_light.py").write_text(
        "import sys\ndef test_modules():\n"
        "    ours = {name for name in sys.modules if name.startswith('nesyformal.')}\n"
        "    assert ours == {'nesyformal.testing', 'nesyformal.testing.plugin'}\n"
        "    assert not {'z3', 'pysat', 'torch'} & set(sys.modules)\n"
    )
    assert "\n1 passed in" in run_pytest(tmp_path)


def test_every_shipped_theory_and_its_variants_are_recognised():
    shipped = [
        path.read_bytes() for path in (Path(__file__).resolve().parents[2] / "theories").rglob("*.toml")
    ]
    inline = b'claims = [{ kind = "converges" }]\nnetwork.file = "n.bnet"\n'
    assert not looks_like_a_theory(b'[[claims]]\nkind = "subject"\n')
    for content in [*shipped, inline, BLINKER.encode()]:
        assert looks_like_a_theory(content)
        assert looks_like_a_theory(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))


def test_assert_proved_shows_the_counterexample_and_ignores_expect():
    network = Network({"lamp": Neuron(0, {"lamp": -1})})
    assert len(assert_proved(Theory(network, Propositional("lamp | ~lamp"), ["semantic-encoding"]))) == 1
    refuted = Theory(network, None, [Claim("converges", expect="refuted")])
    for subject in (refuted, nesyformal.check(refuted), nesyformal.check(refuted)[0]):
        with pytest.raises(AssertionError, match=r"update  lamp"):
            assert_proved(subject)
    with pytest.raises(AssertionError, match="unknown"):
        assert_proved(nesyformal.Result("unknown", "time ran out"))
    with pytest.raises(InputError):
        assert_proved([])


ODD = "a \"b\" '''\\ \x7f\n ü"


@pytest.mark.parametrize(
    "knowledge",
    [
        Propositional([Formula.atom(ODD)], atoms=["idle"]),
        Program("p :- q, not r.", semantics="stable", inputs=["q"], atoms=["idle"]),
    ],
)
def test_a_saved_theory_loads_as_the_same_one(knowledge, tmp_path):
    neurons = {ODD: Neuron(0.1, {"x.y": Fraction(1, 3)}), "x.y": Neuron(-(10**30), {ODD: "0.1"})}
    claims = [Claim("entails", "na\tme", "refuted", 2, formula=Formula.atom("idle")), Claim("converges")]
    encoding = Encoding({"x.y": "p"}, 0.1, aggregation="intersection")
    theory = Theory(Network(neurons, 2), knowledge, claims, encoding)
    save_theory(theory, tmp_path / "t.toml", "two\nlines \x00")
    loaded = nesyformal.load_theory(tmp_path / "t.toml")
    assert loaded.network.units == theory.network.units and loaded.network.steps == 2
    assert loaded.encoding == Encoding({"x.y": "p"}, Fraction(0.1), aggregation="intersection")
    assert set(loaded.reading.vocabulary) == set(theory.reading.vocabulary)
    for ours, theirs in zip(nesyformal.check(theory), nesyformal.check(loaded), strict=True):
        assert (ours.claim, ours.verdict, ours.expect) == (theirs.claim, theirs.verdict, theirs.expect)
    if isinstance(knowledge, Program):
        assert (loaded.knowledge.semantics, loaded.knowledge.inputs) == ("stable", ("q",))


def test_a_misspelt_table_fails_and_does_not_hide_the_theory(tmp_path):
    (tmp_path / "typo.toml").write_text('[network]\nfile = "n.bnet"\n[[claim]]\nkind = "converges"\n')
    (tmp_path / "bare.toml").write_text('[network]\nfile = "n.bnet"\n')
    for target, name in ((".", "typo"), ("bare.toml", "bare")):
        command = [sys.executable, "-m", "pytest", "-q", target]
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120).stdout
        assert f"FAILED {name}.toml::input" in output and "1 failed" in output
