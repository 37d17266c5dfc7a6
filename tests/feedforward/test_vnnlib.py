"""VNN-LIB as users type it, and the public instances."""

import csv
import re
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from nesyformal.clock import allow
from nesyformal.errors import InputError
from nesyformal.formats.files import read_source
from nesyformal.formats.onnx_import import read_onnx
from nesyformal.formats.torch_import import onnx_bytes
from nesyformal.formats.vnnlib import read_vnnlib
from nesyformal.logic.knowledge import Source
from nesyformal.search.feedforward.vnnlib import satisfy
from nesyformal.tensor.problem import Problem

DECLARED = "(declare-const X_0 Real) (declare-const X_1 Real) (declare-fun Y_0 () Real)\n"
SQUARE = "(assert (<= 0 X_0 1)) (assert (>= X_1 0)) (assert (<= X_1 1.0e0)) ; a (comment\n"


@pytest.fixture(scope="module")
def model(kit, tmp_path_factory):
    """Y_0 = relu(X_0 - X_1)."""
    path = tmp_path_factory.mktemp("vnnlib") / "m.onnx"
    path.write_bytes(onnx_bytes(kit.layers(([[1, -1]], [0]), nn.ReLU()), 2))
    return path


@pytest.mark.parametrize(
    ("text", "sat"),
    [
        (SQUARE + "(assert (>= Y_0 1))", True),
        (SQUARE + "(assert (> Y_0 1))", False),
        (SQUARE + "(assert (<= Y_0 0))", True),
        (SQUARE + "(assert (< Y_0 0))", False),
        (SQUARE + "(assert (< X_0 1)) (assert (>= Y_0 1))", False),
        (SQUARE + "(assert (or (< Y_0 (- 1)) (and (> Y_0 0.5) (< Y_0 0.5001))))", True),
        (SQUARE + "(assert (not (=> (<= X_0 X_1) (= Y_0 0))))", False),
        (SQUARE + "(assert (> (+ (* 2 Y_0) (/ X_1 2)) (- 3 1)))", False),
        (SQUARE + "(assert (distinct Y_0 X_0)) (check-sat)", True),
        (SQUARE + "(assert (> X_0 2))", False),
        (SQUARE + "(assert (= Y_0 0.3)) (assert (= X_1 0.1))", True),
        ("(assert (= X_0 0.3)) (assert (= X_1 0.1)) (assert (>= Y_0 0.2))", True),
        ("(assert (= X_0 0.3)) (assert (= X_1 0.1)) (assert (> Y_0 0.2))", False),
        ("(assert (= X_1 0)) (assert (or (<= 0 X_0 1) (<= 3 X_0 4))) (assert (< 1 Y_0 3))", False),
        ("(assert (= X_1 0)) (assert (or (and (<= 0 X_0 1) (> Y_0 2)) (and (<= 3 X_0 4) (> Y_0 3))))", True),
    ],
)
def test_the_real_number_reading(model, text, sat):
    with allow(20):
        assert (satisfy(read_onnx(model), read_vnnlib(Source(DECLARED + text), 2, 1)) is not None) == sat


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(assert (>= Y_0 1))", "X_0 has no lower bound"),
        (SQUARE + "(assert (>= Y_0 1)", "p.vnnlib:3: this command is never closed"),
        (SQUARE + "(assert (>= y_0 1))", "did you mean 'Y_0'"),
        (SQUARE + "(assert (>= (* X_0 X_1) 1))", "not linear"),
        (SQUARE + "(assert (Y_0 >= 1))", "written first"),
        (SQUARE + "(assert (>= Y_0 0,5))", "not a number"),
        (SQUARE + "(assert (>= Y_0 1e999999999))", "digits"),
        (SQUARE + "(declare-const Y_1 Real)", "the model has 1 outputs"),
        ("(" * 1000, "nesting"),
        ("", "asserts nothing"),
        ("(assert (or (< X_0 0) (> X_1 0)))" * 30, "cases"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_vnnlib(Source(DECLARED + text, "p.vnnlib"), 2, 1)


WORDS = st.sampled_from(
    [
        "assert",
        "and",
        "or",
        "not",
        "=>",
        "=",
        "<=",
        ">",
        "+",
        "-",
        "*",
        "/",
        "X_0",
        "Y_0",
        "0",
        "-1.5",
        "1e400",
        "true",
        ".",
        "é",
    ]
)
EXPRESSIONS = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=4).map(lambda x: f"({' '.join(x)})"))


@settings(max_examples=150)
@given(st.sampled_from(["{}", "(assert {})", "(assert (<= {} Y_0))"]), EXPRESSIONS)
def test_any_text_gives_a_property_or_a_located_error(frame, text):
    try:
        assert isinstance(read_vnnlib(Source(DECLARED + SQUARE + frame.format(text), "p"), 2, 1), list)
    except InputError as error:
        assert error.file == "p"


def test_the_command(model, tmp_path):
    def run(text, *options):
        (tmp_path / "p.vnnlib").write_bytes(("\ufeff" + DECLARED + text).replace("\n", "\r\n").encode())
        command = [sys.executable, "-m", "nesyformal", "vnnlib", model, tmp_path / "p.vnnlib", *options]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    found = run(SQUARE + "(assert (>= Y_0 0.75))")
    first, second = map(Fraction, re.findall(r"\(X_\d (\S+)\)", found.stdout))
    assert found.stdout.startswith("sat\n") and found.returncode == 0 and first - second >= 0.75
    late = run(SQUARE + "(assert (>= Y_0 2))", "--timeout", "1e-6")
    assert (late.stdout, late.returncode) == ("timeout\n", 3)
    bad = run("(assert")
    assert (bad.stdout, bad.returncode) == ("", 2) and "p.vnnlib:2" in bad.stderr


def test_public_instances(corpus):
    folder = corpus / "vnn"
    with open(folder / "expected.csv") as stream:
        cases = list(csv.DictReader(stream))
    slow = re.compile(r"acasxu/prop_[125679]|N=16")  # the benchmark runs these too
    for case in (case for case in cases if not slow.search(case["vnnlib"])):
        graph = read_onnx(folder / case["onnx"])
        parts = read_vnnlib(read_source(folder / case["vnnlib"]), graph.input_size, graph.output_size)
        with allow(60):
            point = satisfy(graph, parts)
        assert ("unsat" if point is None else "sat") == case["answer"], case
        assert point is None or Problem(graph, *parts[0]).replays(point), case
