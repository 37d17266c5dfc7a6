"""The deadline that engines look at, so that they stop with a reason before their worker is killed."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

from nesyformal.errors import Undecided

_deadline = ContextVar("deadline", default=math.inf)
_cores: ContextVar[Callable[[], int]] = ContextVar("cores", default=lambda: 1)


class OutOfTime(Undecided):
    def __init__(self, activity: str):
        super().__init__(f"time ran out while {activity}; try a larger --timeout")


def seconds_left() -> float:
    return _deadline.get() - monotonic()


def check_time(activity: str) -> None:
    if seconds_left() <= 0:
        raise OutOfTime(activity)


def cores() -> int:
    """How many processes the current claim may keep busy now. It grows as other claims end."""
    return _cores.get()()


@contextmanager
def allow(seconds: float, processes: int | Callable[[], int] | None = None) -> Iterator[None]:
    """Tighten the deadline for a block."""
    deadline = _deadline.set(min(_deadline.get(), monotonic() + seconds))
    share = _cores.set((lambda: processes) if isinstance(processes, int) else processes or _cores.get())
    try:
        yield
    finally:
        _deadline.reset(deadline)
        _cores.reset(share)
