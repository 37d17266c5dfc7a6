"""Claims and their parts on a Dask cluster. Theories travel as objects and proofs come back: no file is shared."""

import os
import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from functools import cached_property, partial
from typing import Any

from nesyformal import __version__
from nesyformal.clock import allow
from nesyformal.errors import InputError, Undecided
from nesyformal.evidence.certificate import Proof
from nesyformal.results import Result
from nesyformal.runner.decide import decide_with_proof
from nesyformal.runner.parts import part_runner
from nesyformal.runner.workers import GRACE, die_with_parent, run_tasks
from nesyformal.theory import Theory

Outcome = tuple[Result, Proof | None] | InputError | Undecided
Call = tuple[Callable[..., Any], tuple[int, ...]]  # calls that share a function share one copy of its data

_WAITING = b"\n"  # what a claim's process writes once its parts need its place on the worker


def run_on_cluster(
    address: str, claims: Sequence[tuple[Theory, int]], timeout: float, certify: bool
) -> Generator[tuple[int, Outcome], None, None]:
    """Like `run_tasks`. Dask gives the work of a worker that dies to another."""
    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=min(timeout, 60))
        except TimeoutError:
            raise InputError(
                f"the scheduler {address!r} has no worker", "start one with `dask worker`"
            ) from None
        deciders = {theory: partial(_decide, theory, timeout, certify) for theory, _ in claims}
        calls = [(deciders[theory], (position,)) for theory, position in claims]
        yield from _run(client, calls, timeout, may_split=not certify)


def _decide(theory: Theory, timeout: float, certify: bool, position: int) -> Outcome:
    return decide_with_proof(theory, theory.claims[position], timeout, certify)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the `dask` extra",
            'run: pip install "dask[distributed]" (in a clone, pip install ".[dask]")',
        ) from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach the scheduler {address!r}: {error}", "start it with `dask scheduler`"
        ) from None


def _run(
    client: Any, calls: Sequence[Call], seconds: float, may_split: bool
) -> Generator[tuple[int, Any], None, None]:
    import cloudpickle
    from distributed import as_completed

    parcels: dict[Any, Any] = {}
    for function, uses in Counter(function for function, _ in calls).items():
        parcel = cloudpickle.dumps(function)
        # A task, unlike scattered data, survives the loss of its worker. It also draws its users to that worker.
        parcels[function] = client.submit(bytes, parcel, pure=False) if uses > 1 else parcel
    futures = {
        client.submit(
            _on_worker, __version__, parcels[function], arguments, seconds, may_split, pure=False
        ): number
        for number, (function, arguments) in enumerate(calls)
    }
    try:
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = pickle.loads(future.result())
            except Exception as error:
                outcome = Undecided(f"the cluster lost this claim: {type(error).__name__}: {error}")
            yield futures[future], outcome
    finally:
        client.cancel(list(futures))


def _on_worker(
    version: str, parcel: bytes, arguments: tuple[int, ...], seconds: float, may_split: bool
) -> bytes:
    """A Dask worker is a threaded daemon, which may not fork, so each call gets a fresh process."""
    from distributed import get_worker, secede

    if version != __version__:
        raise RuntimeError(f"a worker has nesyformal {__version__}, and the client {version}")
    worker = get_worker()
    key = worker.get_current_task()
    address = worker.scheduler.address if may_split else None
    request: bytes | None = pickle.dumps((parcel, arguments, seconds, address))
    command = [sys.executable, "-P", "-m", __name__]
    # Dask sets this to keep its own memory low. It makes every temporary array fault its pages in again.
    environment = {name: value for name, value in os.environ.items() if name != "MALLOC_TRIM_THRESHOLD_"}
    seceded = False
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        while getattr(worker.state.tasks.get(key), "state", "cancelled") != "cancelled":
            try:
                return process.communicate(request, timeout=0.2)[0].lstrip(_WAITING)
            except subprocess.TimeoutExpired as running:
                if running.output and not seceded:
                    seceded = True
                    secede()
            request = None
        process.kill()
    return pickle.dumps(Undecided("the claim was cancelled"))


class _Neighbours:
    """The rest of the cluster, as a claim that runs on it sees it. Only a hard claim ever connects."""

    def __init__(self, address: str, channel: int):
        self.address = address
        self.channel = channel

    @cached_property
    def client(self) -> Any:
        return _connect(self.address)

    def cores(self) -> int:
        busy = sum(map(len, self.client.processing().values()))
        return 1 + max(int(sum(self.client.nthreads().values())) - busy, 0)

    def run(
        self, tasks: Sequence[Callable[[], Any]], _cores: int, seconds: float
    ) -> Generator[tuple[int, Any], None, None]:
        os.write(self.channel, _WAITING)
        return _run(self.client, [(task, ()) for task in tasks], seconds, may_split=False)


def _main() -> None:
    die_with_parent()
    channel = os.dup(1)
    os.dup2(2, 1)  # whatever a solver prints must stay out of the answer
    parcel, arguments, seconds, address = pickle.load(sys.stdin.buffer)
    neighbours = _Neighbours(address, channel) if address else None
    if neighbours:
        part_runner.set(neighbours.run)
    with allow(seconds, neighbours.cores if neighbours else 1):
        ((_, outcome),) = run_tasks([partial(pickle.loads(parcel), *arguments)], 1, seconds + GRACE)
    with open(channel, "wb") as answer:
        pickle.dump(outcome, answer)


if __name__ == "__main__":
    # Under its own name, which the processes that it starts on other workers are given.
    from nesyformal.runner import cluster

    cluster._main()
