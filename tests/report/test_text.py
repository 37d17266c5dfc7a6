import os
import pty
import re
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from nesyformal import Counterexample, InputError, Result
from nesyformal.report import junit, terminal
from nesyformal.report.text import describe
from nesyformal.report.wording import shown

BLINKER = '[network.neurons]\nlamp = { weights = { lamp = -1 } }\n[[claims]]\nkind = "converges"\n'
RENDERERS = [describe, Result._repr_html_, lambda result: junit.render([result])]


@pytest.mark.parametrize("render", RENDERERS)
def test_nothing_that_qualifies_a_verdict_is_left_out(render):
    parts = [Result("proved", "fine", claim=f"part{number}") for number in range(500)]
    parts[300] = Result("proved", "fine", claim="limited", assumptions=["PART-ASSUMPTION"])
    parts[400] = Result("refuted", "no", Counterexample([{"PART-NEURON": 1}]), claim="bad")
    result = Result(
        "refuted",
        "REASON",
        Counterexample([{"FIRST": 1}], {"ATOM": True}, 7777, ["BROKEN"], {"DETAIL": [[1, 2]]}),
        [Counterexample([{"SECOND": 0}])],
        Fraction(63, 100),
        parts,
        ["ASSUMPTION-1", "ASSUMPTION-2"],
        "BOUND",
        "float32",
        notes=["NOTE"],
    )
    text = render(result)
    for word in [
        "REASON",
        "FIRST",
        "ATOM",
        "7,777",
        "BROKEN",
        "DETAIL",
        "SECOND",
        "63/100",
        "0.63",
        "ASSUMPTION-1",
        "ASSUMPTION-2",
        "BOUND",
    ]:
        assert word in text
    for word in ("float32", "NOTE", "PART-ASSUMPTION", "PART-NEURON", "479 more parts", "expected proved"):
        assert word in text


def test_a_large_run_shows_what_matters_and_counts_the_rest():
    quiet = {f"neuron_{number}": int(number == 17_000) for number in range(20_000)}
    states = [quiet | {"neuron_9999": time % 2} for time in range(14)]
    text = describe(Result("refuted", "no", Counterexample(states, broken=["neuron_555 is false"])))
    assert len(text.splitlines()) < 30 and len(text) < 3000
    for words in (
        "neuron_555 ",
        "neuron_9999\n",
        "19,998 more neurons: 1: neuron_17000; 0: the other 19,997",
        "2 more states",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(1, 3), "1/3"),
        (Fraction(0.1), "≈0.1000000"),
        (Fraction(1, 10**5000), "1e-5000"),
        (0.25, "0.25"),
        (float("inf"), "inf"),
        (True, "true"),
    ],
)
def test_a_rounded_value_says_so(value, text):
    assert shown(value) == text


def test_junit_counts_and_keeps_names_as_text():
    odd = '<a> & "b" \x1b[2J\x00 \udcff ]]>'
    results = [
        Result("proved", "yes", claim=odd, theory=odd),
        Result("refuted", "no", claim="planted", theory="t.toml", expect="refuted"),
        Result("refuted", odd, Counterexample([{odd: 1}]), claim="wrong", theory="t.toml"),
        Result("proved", "yes", claim="mended", theory="t.toml", expect="refuted"),
        Result("unknown", "time ran out", claim="slow", theory="t.toml"),
    ]
    root = ElementTree.fromstring(junit.render(results, [InputError(odd, file="bad.toml")]).encode())
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["6", "2", "2"]
    assert [case.get("name") for case in root.findall(".//testcase[failure]")] == ["wrong", "mended"]
    assert root.find(".//testcase").get("name") == '<a> & "b" \\x1b[2J\\x00 \\udcff ]]>'
    assert "\x1b" not in describe(results[2])


def test_piped_output_is_plain_and_light(tmp_path):
    (tmp_path / "t.toml").write_text(BLINKER)
    command = [sys.executable, "-X", "importtime", "-m", "nesyformal", "check", "t.toml"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == (
        "t.toml\n"
        "  refuted  converges (expected proved): a cycle of 2 states never reaches a fixed point\n"
        "           counterexample:\n"
        "             update  lamp\n"
        "                  0     0\n"
        "                  1     1\n"
        "             period: 2\n"
        "\n"
        "1 claim: 1 refuted; 1 not as expected\n"
    )
    assert not {"rich", "numpy"} & {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}


SLOW_RUN = """
import threading, time
from nesyformal import Result
from nesyformal.report.text import Report
from nesyformal.runner.workers import run_killable
with Report(2, silent=False) as report:
    report.add(run_killable(lambda: time.sleep(1.2) or Result("proved", "yes", claim="slow")))
    assert threading.active_count() == 1
"""


def test_a_terminal_gets_colour_and_progress_while_a_worker_runs():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(
        [sys.executable, "-c", SLOW_RUN], stdout=theirs, stderr=theirs, env=environment, check=True
    )
    os.write(theirs, b"END")
    screen = b""
    while not screen.endswith(b"END"):
        screen += os.read(ours, 65536)
    assert b"checking claim 1 of 2, 1 s" in screen and b"\r\x1b[K  \x1b[32mproved" in screen


def test_a_long_line_wraps_under_itself_whatever_its_colours():
    line = "  " + terminal.paint("refuted", "unexpected") + "  claim: " + "word " * 30 + "end"
    rows = list(terminal.wrapped(line, 40, 11))
    widths = [len(re.sub(r"\x1b.*?m", "", row)) for row in rows]
    assert " ".join(rows).split() == line.split() and all(35 < width <= 40 for width in widths[:-1])
    assert all(row.startswith(" " * 11) for row in rows[1:])
