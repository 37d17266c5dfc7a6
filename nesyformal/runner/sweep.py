"""A first pass over very many theory files, in which the workers read them too, a batch at a time.

A small theory takes longer to read and to hand to a worker than to decide. Whatever is slow, undecided or
wrong here is left out, and is then checked claim by claim like any other file.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from nesyformal.errors import InputError
from nesyformal.formats.theory_file import load_theory
from nesyformal.results import Result
from nesyformal.runner.decide import decide
from nesyformal.runner.workers import available_cores, run_tasks

_MANY_FILES = 200
_BATCH = 25
_BATCH_SECONDS = 0.5


def sweep(paths: Sequence[str], timeout: float, jobs: int | None) -> dict[str, list[Result]]:
    """The results of the files that are quickly settled. Only a refutation brings its theory back with it."""
    settled: dict[str, list[Result]] = {}
    if len(paths) >= _MANY_FILES:
        tasks = [partial(_settle, paths[at : at + _BATCH], timeout) for at in range(0, len(paths), _BATCH)]
        with closing(run_tasks(tasks, jobs or available_cores(), _BATCH_SECONDS)) as outcomes:
            for _, outcome in outcomes:
                if not isinstance(outcome, dict):
                    break
                settled |= outcome
    return settled


def _settle(paths: Sequence[str], timeout: float) -> dict[str, list[Result]]:
    settled = {}
    for path in paths:
        with suppress(InputError):
            theory = load_theory(path)
            results = [decide(theory, claim, timeout) for claim in theory.claims]
            for result in results:
                result.subject = None if result else theory
            if all(result.verdict != "unknown" for result in results):
                settled[path] = results
    return settled
