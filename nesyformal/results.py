"""What a check gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

Verdict = Literal["proved", "refuted", "unknown"]

MAX_STATES_SHOWN = 1000
MAX_REASONS_SHOWN = 10


@dataclass
class Counterexample:
    states: Sequence[Mapping[str, Any]] = ()
    interpretation: Mapping[str, Any] | None = None
    period: int | None = None
    broken: Sequence[str] = ()  # the rules or formulas that fail, each with its place
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON data that is particular to a claim

    def to_json(self) -> dict[str, Any]:
        return {
            "states": [_plain(state) for state in self.states],
            "interpretation": None if self.interpretation is None else _plain(self.interpretation),
            "period": self.period,
            "broken": list(self.broken),
            **self.details,
        }


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: (value.numerator if value.denominator == 1 else str(value))
        if type(value) is Fraction
        else value
        for name, value in values.items()
    }


@dataclass
class Result:
    """A verdict on one claim. It is true only when the claim is proved."""

    verdict: Verdict
    reason: str
    counterexample: Counterexample | None = None
    more_counterexamples: Sequence[Counterexample] = ()
    value: Fraction | None = None
    parts: Sequence["Result"] = ()
    assumptions: Sequence[str] = ()
    bound: str | None = None
    arithmetic: str = "exact"
    claim: str = ""
    theory: str | None = None
    expect: Verdict = "proved"
    seconds: float = 0.0
    notes: Sequence[str] = ()
    subject: Any = field(default=None, repr=False, compare=False)  # the Theory, for drawing

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expect

    def __str__(self) -> str:
        from nesyformal.report.text import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from nesyformal.report.html import fragment

        return fragment([self])

    def to_json(self) -> dict[str, Any]:
        return {
            "theory": self.theory,
            "claim": self.claim,
            "verdict": self.verdict,
            "expect": self.expect,
            "reason": self.reason,
            "seconds": round(self.seconds, 6),
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "more_counterexamples": [other.to_json() for other in self.more_counterexamples],
            "value": None if self.value is None else fraction_text(self.value),
            "parts": [part.to_json() for part in self.parts],
            "assumptions": list(self.assumptions),
            "bound": self.bound,
            "arithmetic": self.arithmetic,
            "notes": list(self.notes),
        }


class Results(list[Result]):
    """A list that prints, and shows itself in a notebook, as a report."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def _repr_html_(self) -> str:
        from nesyformal.report.html import fragment

        return fragment(self)


def fraction_text(value: Fraction) -> str:
    """`str` refuses integers of over 4,300 digits, which exact probabilities reach."""
    numerator, denominator = map(Decimal, value.as_integer_ratio())
    return f"{numerator}" if denominator == 1 else f"{numerator}/{denominator}"


def refuted(reason: str, counterexamples: Sequence[Counterexample]) -> Result:
    return Result("refuted", reason, counterexamples[0], counterexamples[1:])


def all_of(parts: Sequence[Result], proved: str) -> Result:
    """The conjunction of named parts: one refuted part decides it, whatever is unknown."""
    verdict: Verdict
    for verdict in ("refuted", "unknown"):
        if found := [part for part in parts if part.verdict == verdict]:
            first = found[0]
            reason = f"{first.claim}: {first.reason}"
            return Result(verdict, reason, first.counterexample, first.more_counterexamples, parts=parts)
    return Result("proved", proved, parts=parts)


def exit_code(results: Sequence[Result]) -> int:
    if any(result.verdict != "unknown" and not result.as_expected for result in results):
        return 1
    return 3 if any(result.verdict == "unknown" for result in results) else 0
