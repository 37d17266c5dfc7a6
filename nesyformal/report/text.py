"""Results as text."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from nesyformal.errors import InputError
from nesyformal.results import Result


def describe(result: Result) -> str:
    lines = [f"{result.verdict:<8} {result.claim}: {result.reason}"]
    lines += [f"    assuming {assumption}" for assumption in result.assumptions]
    lines += [f"    bound: {result.bound}"] if result.bound else []
    lines += [f"    {part.verdict:<8} {part.claim}: {part.reason}" for part in result.parts]
    if result.counterexample:
        lines += [f"    {dict(state)}" for state in result.counterexample.states[:8]]
    return "\n".join(lines)


class Report:
    """Prints results as they come."""

    def __init__(self, total: int, silent: bool):
        self.silent = silent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def add(self, result: Result) -> None:
        if not self.silent:
            print(f"{result.theory}: {describe(result)}", flush=True)

    def summarise(self, results: Sequence[Result], errors: Sequence[InputError]) -> None:
        if not self.silent:
            print(", ".join(f"{n} {verdict}" for verdict, n in Counter(r.verdict for r in results).items()))
