"""Claims as assertions."""

import os
from collections.abc import Iterable

from nesyformal.errors import InputError
from nesyformal.formats.files import FilePath
from nesyformal.report.text import describe
from nesyformal.results import Result
from nesyformal.runner.checking import check
from nesyformal.runner.decide import DEFAULT_TIMEOUT
from nesyformal.theory import Theory

Subject = Theory | FilePath | Result


def assert_proved(subjects: Subject | Iterable[Subject], *, timeout: float = DEFAULT_TIMEOUT) -> list[Result]:
    """Fail, showing the counterexample, unless every claim is proved, whatever its `expect` says.

    Takes what `check` takes, or the results that it gave, and returns the results.
    """
    __tracebackhide__ = True
    listed = [subjects] if isinstance(subjects, Theory | Result | str | os.PathLike) else list(subjects)
    results: list[Result] = []
    for subject in listed:
        results += [subject] if isinstance(subject, Result) else check(subject, timeout=timeout)
    if not results:
        raise InputError("there is nothing to prove", "pass a theory, a theory file or their results")
    if failed := [result for result in results if not result]:
        blocks = [(f"{result.theory}\n" if result.theory else "") + describe(result) for result in failed]
        raise AssertionError("\n".join([f"{len(failed):,} of {len(results):,} claims not proved", *blocks]))
    return results
