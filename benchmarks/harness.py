"""What every topic shares. A topic is a module with `TITLE`, `METHOD` (Markdown) and `rows()`, yielding `Row`s."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PEERS = ROOT / "benchmarks" / "peers"
CORPUS = Path(os.environ.get("NESYFORMAL_CORPUS", ROOT.parent / "shared" / "corpus"))
NESYFORMAL = [sys.executable, "-m", "nesyformal"]


@dataclass
class Row:
    work: str
    ours: str
    peer: str = ""  # its name and its figure
    ratio: str = ""  # above 1× is in our favour
    target: str = ""


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str
    code: int
    timed_out: bool

    def __str__(self):
        return f"no answer in {seconds(self.seconds)}" if self.timed_out else seconds(self.seconds)


def run(command, timeout=300.0, repeats=1):
    """The fastest of `repeats` runs of a whole process, which is killed with its children at the timeout."""
    runs = []
    while len(runs) < repeats and not any(earlier.timed_out for earlier in runs):
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, start_new_session=True
            )
            timer = threading.Timer(timeout, os.killpg, (process.pid, signal.SIGKILL))
            timer.start()
            _, status, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - started
            timer.cancel()
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
            runs.append(Run(elapsed, cpu, megabytes, output.read(), process.returncode, elapsed >= timeout))
    return min(runs, key=lambda each: each.seconds)


def seconds(value):
    return (
        f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s" if value < 100 else f"{value:.0f} s"
    )


def ratio(theirs, ours, at_least=False):
    value = theirs / ours
    return ("> " if at_least else "") + (
        f"{value:,.0f}×" if value >= 20 else f"{value:.2g}×" if value < 1 else f"{value:.1f}×"
    )
