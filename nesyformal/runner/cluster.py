"""Claims on a Dask cluster. Theories travel as objects and proofs come back, so no file is shared."""

import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from nesyformal import __version__
from nesyformal.clock import allow
from nesyformal.errors import InputError, Undecided
from nesyformal.evidence.certificate import Proof
from nesyformal.results import Result
from nesyformal.runner.decide import decide_with_proof
from nesyformal.runner.workers import GRACE, die_with_parent, run_tasks
from nesyformal.theory import Theory

Outcome = tuple[Result, Proof | None] | InputError | Undecided


def run_on_cluster(
    address: str, claims: Sequence[tuple[Theory, int]], timeout: float, certify: bool
) -> Generator[tuple[int, Outcome], None, None]:
    """Like `run_tasks`. Dask gives the claims of a worker that dies to another."""
    try:
        import cloudpickle
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask", 'install it with: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach the scheduler {address!r}: {error}", "start it with `dask scheduler`"
        ) from None
    with client:
        if not client.nthreads():
            try:
                client.wait_for_workers(1, timeout=min(timeout, 60))
            except TimeoutError:
                raise InputError(
                    f"the scheduler {address!r} has no worker", "start one with `dask worker`"
                ) from None
        # A task, unlike scattered data, survives the loss of the worker that holds its value.
        theories = dict.fromkeys(theory for theory, _ in claims)
        parcels = {theory: client.submit(bytes, cloudpickle.dumps(theory), pure=False) for theory in theories}
        futures = {
            client.submit(
                _on_worker, __version__, parcels[theory], position, timeout, certify, pure=False
            ): number
            for number, (theory, position) in enumerate(claims)
        }
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = pickle.loads(future.result())
            except Exception as error:
                outcome = Undecided(f"the cluster lost this claim: {type(error).__name__}: {error}")
            yield futures[future], outcome


def _on_worker(version: str, parcel: bytes, position: int, timeout: float, certify: bool) -> bytes:
    """A Dask worker is a threaded daemon, which may not fork, so the claim gets a fresh process."""
    from distributed import get_worker

    if version != __version__:
        raise RuntimeError(f"a worker has nesyformal {__version__}, and the client {version}")
    worker = get_worker()
    key = worker.get_current_task()
    request: Any = pickle.dumps((parcel, position, timeout, certify, worker.state.nthreads))
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        while getattr(worker.state.tasks.get(key), "state", "cancelled") != "cancelled":
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(request, timeout=0.5)[0]
            request = None
        process.kill()
    return pickle.dumps(Undecided("the claim was cancelled"))


def _main() -> None:
    die_with_parent()
    parcel, position, timeout, certify, cores = pickle.load(sys.stdin.buffer)
    theory = pickle.loads(parcel)
    with allow(timeout, lambda: 1 if certify else cores):
        task = partial(decide_with_proof, theory, theory.claims[position], timeout, certify)
        ((_, outcome),) = run_tasks([task], 1, timeout + GRACE)
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
