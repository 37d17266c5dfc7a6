"""A real scheduler and two workers on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

distributed = pytest.importorskip("distributed")
THEORIES = Path(__file__).parents[2] / "theories"


def wait_for(condition):
    give_up = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.02)
    return value


@pytest.fixture
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    processes = []

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", home / "scheduler.json"]
        processes.append(psutil.Popen(command, cwd=home, stderr=subprocess.DEVNULL, start_new_session=True))

    try:
        start("scheduler", "--port", "0")
        start("worker", "--nthreads", "1")
        start("worker", "--nthreads", "1")
        with distributed.Client(scheduler_file=str(home / "scheduler.json"), timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def claims_running(worker):
    with suppress(psutil.Error):
        return [
            child
            for child in worker.children(recursive=True)
            if "nesyformal.runner.cluster" in child.cmdline()
        ]


def test_same_verdicts_and_valid_certificates_when_a_worker_dies(cluster, cli, tmp_path, pigeons):
    address, workers = cluster
    shutil.copytree(THEORIES / "bugs", tmp_path / "bugs")
    shutil.copy(THEORIES / "paper" / "example_3_1.toml", tmp_path / "bugs")
    pigeons(7, "bugs/a.toml")
    expected = json.loads(cli("check", "bugs", "--json").stdout)["results"]

    command = [sys.executable, "-m", "nesyformal", "check", "--json", "--scheduler", address]
    client = subprocess.Popen([*command, "bugs", "--proofs", "proofs"], cwd=tmp_path, stdout=subprocess.PIPE)
    wait_for(lambda: claims_running(workers[0]))
    # The client has read its files by now. With them gone, the workers cannot be reading them.
    (tmp_path / "bugs").rename(tmp_path / "away")
    os.killpg(workers[0].pid, signal.SIGKILL)
    results = json.loads(client.communicate(timeout=120)[0])["results"]
    (tmp_path / "away").rename(tmp_path / "bugs")

    assert client.returncode == 0
    assert [(r["claim"], r["verdict"]) for r in results] == [(r["claim"], r["verdict"]) for r in expected]
    assert cli("recheck", "proofs").stdout.endswith(f"{len(expected)} checked\n")

    client = subprocess.Popen([*command, pigeons(14)])
    wait_for(lambda: claims_running(workers[1]))
    client.kill()
    client.wait()
    wait_for(lambda: claims_running(workers[1]) == [])


def test_one_hard_claim_is_split_over_the_workers(cluster, tmp_path, pigeons):
    address, workers = cluster
    path = pigeons(9)
    command = [sys.executable, "-m", "nesyformal", "check", "--json", "--scheduler", address, path]
    client = subprocess.Popen(command, stdout=subprocess.PIPE)
    wait_for(lambda: all(map(claims_running, workers)))
    (result,) = json.loads(client.communicate(timeout=120)[0])["results"]
    assert result["verdict"] == "proved"
