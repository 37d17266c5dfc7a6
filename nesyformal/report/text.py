"""Results as text: a line for each claim, then whatever qualifies or refutes it."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from nesyformal.errors import InputError
from nesyformal.report import states, terminal, wording
from nesyformal.report.wording import printable
from nesyformal.results import Counterexample, Result
from nesyformal.theory import Theory

_INDENT = " " * 9  # under the claim's name
_MAX_TIMES, _MAX_NEURONS = 12, 20
_SLOW_SECONDS = 1


def describe(result: Result) -> str:
    return "\n".join(_Layout().claim(result))


@dataclass
class _Layout:
    paint: Callable[[str, str], str] = terminal.plain
    width: int = 100

    def claim(self, result: Result) -> Iterator[str]:
        remarks = [*filter(None, [wording.expectation(result)])]
        remarks += [f"{result.seconds:.1f} s"] if result.seconds >= _SLOW_SECONDS else []
        return self._block(result, wording.standing(result), remarks, result.subject, None)

    def _block(
        self, result: Result, role: str, remarks: list[str], theory: Theory | None, whole: Result | None
    ) -> Iterator[str]:
        name = self.paint(printable(result.claim), "heading") + (
            f" ({', '.join(remarks)})" if remarks else ""
        )
        yield f"{self.paint(result.verdict.ljust(8), role)} {name}: {printable(result.reason)}"
        body = list(self._labelled(wording.facts(result, whole)))
        parts, others = wording.telling_parts(result)
        for part in parts:
            body += self._block(part, "label", [], theory, result)
        body += [others] if others else []
        found = wording.counterexamples(result)
        for number, counterexample in enumerate(found, 1):
            title = f"counterexample {number} of {len(found)}:" if len(found) > 1 else "counterexample:"
            lines = [
                *self._table(counterexample, theory),
                *self._labelled(wording.findings(counterexample, result.reason)),
            ]
            body += [self.paint(title, "label"), *("  " + line for line in lines)] if lines else []
        yield from (_INDENT + line for line in body)

    def _table(self, counterexample: Counterexample, theory: Theory | None) -> list[str]:
        if not counterexample.states:
            return []
        table = states.counterexample_table(counterexample, theory, _MAX_TIMES, _MAX_NEURONS)
        return states.as_lines(table, self.width - len(_INDENT) - 4)

    def _labelled(self, pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
        return (f"{self.paint(label + ':', 'label')} {text}" for label, text in pairs)


class Report:
    """Prints results as they come, under the name of their theory. When `silent`, it shows only progress."""

    def __init__(self, total: int, silent: bool):
        self.silent = silent
        self._total = total
        self._done = 0
        self._theory: str | None = None
        self._noted: set[str] = set()
        paint = terminal.paint if terminal.wants_colour(sys.stdout) else terminal.plain
        self._layout = _Layout(paint, terminal.columns(sys.stdout))
        self._progress = terminal.Progress(self._activity())

    def __enter__(self) -> Self:
        self._progress.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.__exit__()

    def _activity(self) -> str:
        return f"checking claim {min(self._done + 1, self._total):,} of {self._total:,}"

    def add(self, result: Result) -> None:
        self._done += 1
        self._progress.activity = self._activity()
        if self.silent:
            return
        lines = []
        if result.theory != self._theory:
            self._theory, self._noted = result.theory, set()
            lines.append(self._layout.paint(printable(result.theory), "heading"))
        # A theory's notes recur in each of its claims.
        fresh = [note for note in result.notes if note not in self._noted]
        self._noted.update(fresh)
        self._print([*lines, *("  " + line for line in self._layout.claim(replace(result, notes=fresh)))])

    def summarise(self, results: Sequence[Result], errors: Sequence[InputError]) -> None:
        if self.silent:
            return
        role, line = wording.summary(results, errors)
        lines = [""] if results else []
        if len({result.theory for result in results}) > 1:  # trouble may have scrolled away
            for result in results:
                if not result.as_expected:
                    verdict = self._layout.paint(result.verdict.ljust(8), wording.standing(result))
                    lines.append(f"{verdict} {printable(result.theory)}: {printable(result.claim)}")
        self._print([*lines, self._layout.paint(line, role)])

    def _print(self, lines: list[str]) -> None:
        if terminal.is_terminal(sys.stdout):
            lines = [
                row for line in lines for row in terminal.wrapped(line, self._layout.width, len(_INDENT) + 2)
            ]
        with self._progress.paused():
            print("\n".join(lines), flush=True)
