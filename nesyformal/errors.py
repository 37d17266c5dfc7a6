"""The three ways in which work stops short: the user's input, a lack of resources, and a bad argument."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in what the user gave us, with where it is and how to mend it."""

    def __init__(self, cause: str, remedy: str = "", file: str | None = None, line: int | None = None):
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy
        self.file = file
        self.line = line

    def __str__(self) -> str:
        if self.file:
            place = f"{self.file}:{self.line}: " if self.line else f"{self.file}: "
        else:
            place = f"line {self.line}: " if self.line else ""
        return f"{place}{self.cause}; {self.remedy}" if self.remedy else f"{place}{self.cause}"


class Undecided(Exception):
    """The claim stays `unknown`. The message says what ran out and what to try."""


class InvalidArgument(Exception):
    """An argument or its evidence does not hold up: a bad certificate, or a fault in the search."""


def confirm(condition: object, failure: str) -> None:
    """A step that a judge or checker relies on. Unlike `assert`, it survives `python -O`."""
    if not condition:
        raise InvalidArgument(failure)


@contextmanager
def located(file: str | None, line: int | None = None) -> Iterator[None]:
    """Give a place to any `InputError` that has none yet."""
    try:
        yield
    except InputError as error:
        if error.file is None:
            error.file = file
            error.line = error.line or line
        raise


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A remedy for a name that is not among the known ones."""
    from difflib import get_close_matches
    from itertools import islice

    names = list(islice(known, 20_000))
    by_folded = {candidate.casefold(): candidate for candidate in names}
    if close := get_close_matches(name[:200].casefold(), by_folded, n=1):
        return f"did you mean {by_folded[close[0]]!r}?"
    return otherwise or "use one of " + ", ".join(names[:16]) + (", ..." if len(names) > 16 else "")
