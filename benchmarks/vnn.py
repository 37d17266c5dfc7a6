"""`nesyformal vnnlib` beside Marabou on public VNN-COMP instances."""

import csv
import re
import sys
from fractions import Fraction

from benchmarks.harness import CORPUS, NESYFORMAL, PEERS, Row, ratio, run, seconds

TITLE = "VNN-LIB properties"
METHOD = """
Every instance of the corpus's `vnn/expected.csv` (ACAS Xu and other VNN-COMP benchmarks, CNFs as networks, and one
trap), a process on one core for each, beside maraboupy 2.0 with its default options. A run without an answer
counts as the whole limit. The 10 s figures come from the same runs. Each of our counterexamples is replayed in
onnxruntime. Marabou's timeouts make this topic take about 15 minutes.
"""
LIMIT = 30


def replays(model, statement, output):
    from nesyformal.formats.files import read_source
    from nesyformal.formats.onnx_import import read_onnx
    from nesyformal.formats.vnnlib import read_vnnlib
    from nesyformal.tensor.problem import Problem

    graph = read_onnx(model)
    point = [Fraction(text) for text in re.findall(r"\(X_\d+ (\S+)\)", output)]
    return any(
        domain.contains(box, point) and Problem(graph, domain, condition).replays(point)
        for domain, condition in read_vnnlib(read_source(statement), graph.input_size, graph.output_size)
        for box in range(len(domain.boxes))
    )


def answer(outcome):
    found = re.search(r"^(sat|unsat)$", outcome.output, re.MULTILINE)
    return found[1] if found else None


def summary(runs, expected, limit):
    answers = [answer(each) if each.seconds < limit else None for each in runs]
    total = sum(each.seconds if given else limit for each, given in zip(runs, answers))
    right = sum(given == wanted for given, wanted in zip(answers, expected))
    return total, f"{right} solved, {sum(map(bool, answers)) - right} wrong, {seconds(total)}"


def rows():
    folder = CORPUS / "vnn"
    with open(folder / "expected.csv") as stream:
        cases = list(csv.DictReader(stream))
    files = [(folder / case["onnx"], folder / case["vnnlib"]) for case in cases]
    ours, theirs = [], []
    for pair in files:
        ours.append(run([*NESYFORMAL, "vnnlib", *pair, "--timeout", LIMIT, "--jobs", 1], LIMIT))
        theirs.append(run([sys.executable, PEERS / "marabou.py", *pair], LIMIT))
    expected = [case["answer"] for case in cases]
    for limit, target in [(10, "more solved; 2×"), (LIMIT, "all solved; 5×")]:
        (our_time, our_text), (their_time, their_text) = (
            summary(runs, expected, limit) for runs in (ours, theirs)
        )
        work = f"{len(cases)} instances, {limit} s each"
        yield Row(work, our_text, f"Marabou, {their_text}", ratio(their_time, our_time), target)
    replayed = [replays(*pair, each.output) for pair, each in zip(files, ours) if answer(each) == "sat"]
    yield Row("counterexamples that replay", f"{sum(replayed)} of {len(replayed)}", target="all")
    slowest, memory = max(each.seconds for each in ours), max(each.megabytes for each in ours)
    yield Row("worst instance", f"{seconds(slowest)}, {memory:.0f} MB", target="under 2 GB")
