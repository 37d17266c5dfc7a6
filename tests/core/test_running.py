"""Exit codes, deadlines, interruption, crashes and what a small check imports."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import nesyformal
from nesyformal.engines import boolean
from nesyformal.errors import Undecided
from nesyformal.runner.workers import run_killable, run_tasks

THEORIES = Path(__file__).parents[2] / "theories"
EXAMPLE = THEORIES / "paper" / "example_3_1.toml"


def test_json_has_the_fixed_shape(cli):
    done = cli("check", EXAMPLE, "--json")
    first, second = json.loads(done.stdout)["results"]
    assert (done.returncode, first["verdict"], first["counterexample"]) == (0, "proved", None)
    assert second["counterexample"]["states"] == [{"A": 0, "B": 0}, {"A": 1, "B": 1}]
    assert {
        "theory": str(EXAMPLE),
        "claim": "converges",
        "value": None,
        "parts": [],
    }.items() <= second.items()
    assert {"assumptions": [], "bound": None, "arithmetic": "exact"}.items() <= second.items()


def test_exit_codes_in_order_of_precedence(cli, tmp_path, pigeons):
    (tmp_path / "wrong.toml").write_text(EXAMPLE.read_text().replace('expect = "refuted"', ""))
    (tmp_path / "bad.toml").write_text("[netwerk]")
    hard = [pigeons(14), "--timeout", "0.5"]
    assert cli("check", EXAMPLE, *hard).returncode == 3
    assert cli("check", "wrong.toml", *hard).returncode == 1
    done = cli("check", "bad.toml", "wrong.toml", "--json")
    assert done.returncode == 2 and len(json.loads(done.stdout)["results"]) == 2
    assert "bad.toml:1: unknown key 'netwerk'; did you mean 'network'?" in done.stderr


def test_a_deadline_holds_when_the_task_ignores_it():
    with pytest.raises(Undecided, match="time ran out"):
        run_killable(lambda: time.sleep(600), seconds=0.1)


def test_the_run_goes_on_after_a_crash():
    tasks = [lambda: os._exit(1), lambda: bytearray(2**33), lambda: 1 / 0, lambda: "fine"]
    outcomes = [str(outcome) for _, outcome in sorted(run_tasks(tasks, 1, memory=2**28))]
    assert ["died" in outcomes[0], "memory" in outcomes[1], "internal error" in outcomes[2]] == [True] * 3
    assert outcomes[3] == "fine"


def test_an_engine_that_errs_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(boolean.Solver, "find", lambda self, *literals, conflicts=None: {})
    theory = nesyformal.load_theory(THEORIES / "paper" / "theorem_4_1_odd_loop.toml")
    theory.claims = theory.claims[:1]
    (result,) = nesyformal.check(theory)
    assert result.verdict == "unknown" and "internal error" in result.reason and not result


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_command_stops_every_worker(pigeons, stop):
    command = [sys.executable, "-m", "nesyformal", "check", pigeons(14), "--jobs", "2"]
    process = psutil.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    give_up = time.monotonic() + 60
    while len(workers := process.children(recursive=True)) < 3 and time.monotonic() < give_up:
        time.sleep(0.05)
    assert len(workers) == 3  # the claim, and its cubes on two cores
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    _, alive = psutil.wait_procs(workers, timeout=1)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


@pytest.mark.parametrize("spare_hole", [False, True])
def test_cubes_give_the_same_verdict(pigeons, monkeypatch, spare_hole):
    monkeypatch.setattr(boolean, "_CONFLICTS_ALONE", 1)
    path = pigeons(6)
    if spare_hole:
        path.write_text(path.read_text().replace("~(p1_0 & p0_0)", "true"))
    (result,) = nesyformal.check(path, jobs=2)
    assert result.verdict == ("refuted" if spare_hole else "proved")


def test_a_small_check_imports_nothing_heavy():
    script = (
        "import sys, nesyformal; from nesyformal.runner.decide import decide;"
        "theory = nesyformal.load_theory(sys.argv[1]); assert decide(theory, theory.claims[0]);"
        "print(*{'numpy', 'torch', 'z3', 'pysat', 'numba', 'networkx', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, EXAMPLE], text=True).strip() == ""


def test_encode_then_limits(cli, tmp_path):
    (tmp_path / "rules.lp").write_text("a :- b, not c.")
    assert cli("encode", "core", "rules.lp", "-o", "net.json", "--held", "b", "c").returncode == 0
    assert json.loads(cli("limits", "net.json", "--json", "--fixed-only").stdout) == {"fixed_points": 4}
    assert cli("encode", "core", "rules.lp", "-o", "rules.lp").returncode == 2
    assert (tmp_path / "rules.lp").read_text() == "a :- b, not c."


def test_a_hard_goal_is_solved_once_for_its_certificate(pigeons, monkeypatch, tmp_path):
    monkeypatch.setattr(boolean, "_CONFLICTS_ALONE", 1)
    monkeypatch.setattr(
        boolean, "certify", lambda each: boolean.solver_for(each.circuit).evidence[each.literal]
    )
    assert all(nesyformal.check(pigeons(6), proofs=tmp_path / "proofs"))
    assert [outcome.status for outcome in nesyformal.recheck(tmp_path / "proofs")] == ["checked"]


def test_very_many_files_give_what_each_gives_alone(cli, tmp_path, pigeons):
    samples = sorted((THEORIES / "paper").glob("example_*.toml"))
    for number in range(210):
        (tmp_path / f"{number:03}.toml").write_text(samples[number % len(samples)].read_text())
    (tmp_path / "040.toml").write_text("[network")
    pigeons(14, "150.toml")

    def outcomes(*words):
        done = cli("check", ".", "--json", "--timeout", 1, *words)
        assert done.returncode == 2 and done.stderr.count("error: ") == 1
        return [{**result, "seconds": 0, "reason": ""} for result in json.loads(done.stdout)["results"]]

    swept = outcomes()
    assert swept == outcomes("--counterexamples", 1)
    assert [result["theory"] for result in swept if result["verdict"] == "unknown"] == ["./150.toml"]


def test_a_worker_keeps_blas_to_one_thread():
    script = (
        "import numpy, threadpoolctl; from nesyformal.runner.workers import run_killable;"
        "print(*{pool['num_threads'] for pool in run_killable(threadpoolctl.threadpool_info)})"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=environment).strip() == "1"
