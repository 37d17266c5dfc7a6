"""Runs tasks in processes that can be killed: the only deadline that every solver keeps."""

import gc
import math
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Any, TypeVar

from nesyformal.errors import InputError, Undecided

T = TypeVar("T")

# Forked workers inherit their tasks; elsewhere the tasks are pickled.
FORKS = hasattr(os, "fork")
_PROCESSES: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
_PR_SET_PDEATHSIG = 1

GRACE = 0.5  # seconds for an engine to notice the deadline and say what it was doing


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks(
    tasks: Sequence[Callable[[], T]], jobs: int, seconds: float = math.inf, memory: int | None = None
) -> Generator[tuple[int, T | InputError | Undecided], None, None]:
    """Yields each task's position and outcome as it ends. Closing the iterator kills what still runs.

    A task that overruns `seconds`, allocates over `memory` bytes or crashes gives an `Undecided`.
    """
    waiting = deque(range(len(tasks)))
    idle: list[_Worker] = []
    busy: dict[Any, _Worker] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker(tasks, memory)
                busy[worker.connection] = worker
                worker.begin(waiting.popleft(), seconds)
            patience = min(worker.deadline for worker in busy.values()) - monotonic()
            ready = wait(list(busy), min(max(patience, 0), 3600))
            for worker in list(busy.values()):
                if worker.connection in ready or worker.deadline <= monotonic():
                    outcome = worker.outcome(worker.connection in ready)
                    del busy[worker.connection]
                    if not worker.connection.closed:
                        idle.append(worker)
                    yield worker.task, outcome
    finally:
        for worker in [*idle, *busy.values()]:
            worker.kill()


def run_killable(task: Callable[[], T], seconds: float = math.inf, memory: int | None = None) -> T:
    """The task's value, from a process of its own; raises what `run_tasks` would yield."""
    ((_, outcome),) = run_tasks([task], 1, seconds, memory)
    if isinstance(outcome, InputError | Undecided):
        raise outcome
    return outcome


class _Worker:
    def __init__(self, tasks: Sequence[Callable[[], Any]], memory: int | None):
        self.connection, theirs = _PROCESSES.Pipe()
        self.process = _PROCESSES.Process(target=_serve, args=(tasks, theirs, memory))
        # A DataLoader's worker is a daemon, which may have no children lest they outlive it. Ours do not.
        multiprocessing.current_process().daemon = False
        self.process.start()
        theirs.close()
        self.task = 0
        self.deadline = math.inf

    def begin(self, task: int, seconds: float) -> None:
        self.task, self.deadline = task, monotonic() + seconds
        self.connection.send(task)

    def outcome(self, answered: bool) -> Any:
        if not answered:
            self.kill()
            return Undecided("time ran out and the worker was stopped; try a larger --timeout")
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            self.kill()
            return Undecided(f"the worker died (exit {self.process.exitcode}), perhaps for lack of memory")

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _serve(tasks: Sequence[Callable[[], Any]], connection: Connection, memory: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    die_with_parent()
    _exit_without_destructors()
    if memory is not None and sys.platform == "linux":
        _cap_further_memory(memory)
    _keep_to_one_thread()
    gc.freeze()
    gc.set_threshold(3_000_000)
    while True:
        task = tasks[connection.recv()]
        try:
            outcome = task()
        except InputError as error:
            # A copy: once dask is imported, pickling takes along the error behind it, which may not load.
            outcome = InputError(error.cause, error.remedy, error.file, error.line)
        except Undecided as error:
            outcome = Undecided(str(error))
        except MemoryError:
            outcome = Undecided("the worker ran out of memory; try fewer --jobs or a smaller theory")
        except Exception as error:
            outcome = Undecided(internal_error(error))
        connection.send(outcome)


def _keep_to_one_thread() -> None:
    """OpenMP's threads do not survive a fork, and BLAS's spin against the other workers."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if "numpy" in sys.modules and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, "blas")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def internal_error(error: Exception) -> str:
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"internal error, please report it: {type(error).__name__}: {error} ({place})"


def die_with_parent() -> None:
    """Even when the parent is killed outright."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _exit_without_destructors() -> None:
    """A solver may call C's `exit`, in which onnxruntime would wait for ever for threads lost in the fork."""
    if FORKS:
        import ctypes

        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(1), None)  # the last one registered runs first


def _cap_further_memory(memory: int) -> None:
    import resource

    with open("/proc/self/statm") as sizes:
        wanted = int(sizes.read().split()[0]) * resource.getpagesize() + memory
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (wanted if soft < 0 else min(wanted, soft), hard))
