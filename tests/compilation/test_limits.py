import multiprocessing
import random
import re
import subprocess
import sys
import time

import pytest

from nesyformal import clock
from nesyformal.circuit import Circuit
from nesyformal.compilation import compile_knowledge, compiler, exact
from nesyformal.errors import Undecided


def random_clauses(variables, clauses):
    generator = random.Random(0)
    return "\n".join(
        " | ".join(generator.choice(["v", "~v"]) + str(v) for v in generator.sample(range(variables), 3))
        for _ in range(clauses)
    )


def test_the_time_limit_ends_in_a_message_after_progress(monkeypatch, capfd):
    monkeypatch.setattr(compiler, "_REPORT_SECONDS", 0)
    with pytest.raises(Undecided, match=r"did not finish in 0.3 s.*raise `timeout`"):
        compile_knowledge(random_clauses(200, 500), timeout=0.3, progress=True)
    assert "operations done" in capfd.readouterr().err


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_a_claim_that_runs_out_of_time_is_undecided_and_not_bad_input(seconds):
    with clock.allow(seconds), pytest.raises(Undecided, match=r"while compiling.*--timeout"):
        compile_knowledge(random_clauses(200, 500))


def test_the_memory_limit_ends_in_a_message():
    """In a new process, whose memory no other test has used. onnxruntime once hung the worker's exit."""
    script = (
        "import sys, onnxruntime; from nesyformal.compilation import compile_knowledge, compiler;"
        "compiler._RESERVED_BYTES = 2**27;"  # so that the first SDD manager cannot be allocated
        "compile_knowledge(sys.argv[1], memory_gb=0.01, timeout=20)"
    )
    command = [sys.executable, "-c", script, random_clauses(200, 500)]
    errors = subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
    assert re.search(r"Undecided: compilation needs over 0.01 GB.*raise `memory_gb`", errors)


def test_a_small_memory_limit_suffices_for_a_small_formula(monkeypatch):
    monkeypatch.setattr(compiler, "_QUICK_NODES", 0)
    assert compile_knowledge("a | b\nb ^ c", memory_gb=0.05, polish=True, cache=False).count() == 3


def test_a_daemon_such_as_a_data_loader_gets_the_limits_too(monkeypatch):
    monkeypatch.setattr(compiler, "_race", lambda *_, quick=False: None if quick else time.sleep(30))
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(Undecided, match="`timeout`"):
        pool.apply(compile_knowledge, ["a | b"], {"timeout": 0.01})


def test_the_cache_is_used_and_mends_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("NESYFORMAL_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "_QUICK_NODES", 0)
    text = random_clauses(12, 20)
    first = compile_knowledge(text)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert compile_knowledge(text) == first
    assert compile_knowledge(text + "\nv0").count() < first.count()
    monkeypatch.setattr(compiler, "_race_in_worker", None)
    assert compile_knowledge(text) == first


def test_a_cache_that_cannot_be_written_is_ignored(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NESYFORMAL_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(compiler, "_QUICK_NODES", 0)
    assert compile_knowledge("a | b").count() == 3


def test_a_deep_vtree_does_not_overflow_the_stack():
    circuit = Circuit()
    inputs = [circuit.input(str(k)) for k in range(1500)]
    parity = -1
    for literal in reversed(inputs):
        parity = circuit.differ(literal, parity)
    root = circuit.all_of([parity, circuit.any_of(inputs)])
    flat = compiler.compile_circuit(circuit, [root], inputs, range(1500))
    assert exact.model_count(flat) == 2**1499
