"""Slips on the command line and in files, each answered with its cause."""

import subprocess
import sys

import pytest

import nesyformal
from nesyformal import InputError, cli

CONVERGES = '\n[[claims]]\nkind = "converges"\n'


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("chekc", "did you mean 'check'?"),
        ("a.toml", "nesyformal check a.toml"),
        ("check a.toml --jsno", "did you mean '--json'?"),
        ("check --html a.toml b.toml", "name the report"),
    ],
)
def test_a_slip_on_the_command_line(words, message, capsys):
    with pytest.raises(SystemExit) as stopped:
        cli.main(words.split())
    assert stopped.value.code == 2 and message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "line", "cause"),
    [
        ({"t.toml": "\n" + "a." * 100_000 + "a = 1"}, 2, "dotted key"),
        ({"t.toml": "[" + '"a b".' * 100_000 + "a]"}, 1, "dotted key"),
        ({"t.toml": '[network]\nfile = "n.json"', "n.json": '{"file": "n.json"}'}, 1, "names another"),
        (
            {
                "t.toml": '[knowledge]\nlogic = "propositional"\nfile = "k.cnf"',
                "k.cnf": "p cnf 1 1\n1 0\n%\n-1 0",
            },
            4,
            "follows the ending",
        ),
    ],
)
def test_a_slip_in_a_file(files, line, cause, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        nesyformal.load_theory("t.toml")
    assert refusal.value.line == line


@pytest.mark.parametrize("stored", ['{"file": "n.bnet"}', '{"encoder": "kbann"}'])
def test_a_json_network_takes_the_keys_of_the_table(stored, tmp_path):
    (tmp_path / "n.json").write_text(stored)
    (tmp_path / "n.bnet").write_text("a, 1")
    facts = '[knowledge]\nlogic = "program"\ntext = """\n' + "a." * 200 + '"""'
    (tmp_path / "t.toml").write_text(f'[network]\nfile = "n.json"\n{facts}{CONVERGES}')
    assert all(nesyformal.check("t.toml"))


def test_a_fault_of_ours_does_not_exit_like_a_verdict():
    program = "import nesyformal.commands.schema as s, nesyformal.cli as c; s.run = lambda _: 1 / 0; c.run()"
    ran = subprocess.run([sys.executable, "-c", program, "schema"], capture_output=True, text=True)
    assert ran.returncode == 3 and "internal error" in ran.stderr and "Traceback" not in ran.stderr
