"""The parts of one hard claim, such as cubes or branches, on whatever cores the claim may use."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from contextvars import ContextVar
from typing import Any, TypeVar

from nesyformal.clock import cores, seconds_left
from nesyformal.errors import InputError, Undecided
from nesyformal.runner.workers import GRACE, run_tasks

T = TypeVar("T")

Runner = Callable[[Sequence[Callable[[], Any]], int, float], Generator[tuple[int, Any], None, None]]

# A claim that runs on a cluster replaces this, so tasks and their values must be picklable.
part_runner: ContextVar[Runner] = ContextVar("part runner", default=run_tasks)


def spread(tasks: Sequence[Callable[[], T]]) -> Generator[tuple[int, T], None, None]:
    """Yields each task's position and value as it ends. Closing the iterator stops the others."""
    with closing(part_runner.get()(tasks, cores(), seconds_left() + GRACE)) as outcomes:
        for position, outcome in outcomes:
            if isinstance(outcome, InputError | Undecided):
                raise outcome
            yield position, outcome
