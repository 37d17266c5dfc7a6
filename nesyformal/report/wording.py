"""What every kind of report says about a result, before it is laid out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

from nesyformal.errors import InputError
from nesyformal.results import Counterexample, Result

MAX_PARTS = 20
_MAX_LISTED = 16
_MAX_DETAIL_WIDTH = 600  # an image would fill the screen
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: object) -> str:
    """Users' text with control characters spelt out: terminals obey them, and XML forbids them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown(value: Any, digits: int = 7) -> str:
    """A value of a neuron, an atom or a detail. A rounded one starts with ≈."""
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, Fraction | float) and _is_long(value, digits):
        rounded = _rounded(value, digits)
        return rounded if Fraction(rounded) == value else f"≈{rounded}"
    if isinstance(value, Mapping):
        return "{" + listed((f"{key}: {shown(entry)}" for key, entry in value.items()), len(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + listed(map(shown, value), len(value)) + "]"
    return printable(value)


def _is_long(number: Fraction | float, digits: int) -> bool:
    if isinstance(number, float):
        return len(str(number)) > digits + 3
    return bool(max(abs(number.numerator), number.denominator) >= 10**digits)


def _rounded(number: Fraction | float, digits: int) -> str:
    """Even of a fraction that no float reaches."""
    from decimal import Context, Decimal

    numerator, denominator = number.as_integer_ratio()
    return f"{Context(prec=digits).divide(Decimal(numerator), Decimal(denominator)):g}"


def listed(items: Iterable[str], total: int) -> str:
    text = ", ".join(map(printable, islice(items, _MAX_LISTED)))
    return f"{text} and {total - _MAX_LISTED:,} more" if total > _MAX_LISTED else text


def assignment(values: Mapping[str, Any]) -> str:
    """Values by name. Truth values are grouped, and so are many neurons with few values, the rare ones first."""
    grouping = len(values) > _MAX_LISTED or all(isinstance(value, bool) for value in values.values())
    groups: dict[str, list[str]] = {}
    for name, value in values.items():
        groups.setdefault(shown(value), []).append(name)
        if len(groups) > 3 or not grouping:
            return listed((f"{name} = {shown(value)}" for name, value in values.items()), len(values))
    ordered = sorted(
        groups, key=lambda value: (max(len(groups[value]), _MAX_LISTED), value in ("false", "0"))
    )
    texts = [f"{value}: {listed(groups[value], len(groups[value]))}" for value in ordered]
    if ordered and (count := len(groups[ordered[-1]])) > _MAX_LISTED:
        texts[-1] = f"{ordered[-1]}: {'the other' if len(ordered) > 1 else 'all'} {count:,}"
    return "; ".join(texts) or "empty"


def standing(result: Result) -> str:
    """`expected`, `unexpected` or `undecided`: what decides the exit code."""
    return "undecided" if result.verdict == "unknown" else "expected" if result.as_expected else "unexpected"


def expectation(result: Result) -> str:
    """Empty where the verdict says it all."""
    if result.verdict == "unknown" or result.verdict == result.expect == "proved":
        return ""
    return "as expected" if result.as_expected else f"expected {result.expect}"


def facts(result: Result, whole: Result | None = None) -> list[tuple[str, str]]:
    """Whatever limits or qualifies the verdict. A part does not repeat the limits of the `whole`."""
    said = set() if whole is None else set(_limits(whole))
    value = [] if result.value is None else [shown(result.value)]
    if result.value is not None and "/" in value[0]:
        value.append(f"({_rounded(result.value, 7)})")
    return [("value", " ".join(value))] * bool(value) + [fact for fact in _limits(result) if fact not in said]


def _limits(result: Result) -> Iterator[tuple[str, str]]:
    for assumption in result.assumptions:
        yield "assuming", printable(assumption)
    if result.bound:
        yield "bound", printable(result.bound)
    if result.arithmetic != "exact":
        yield "arithmetic", printable(result.arithmetic)
    for note in result.notes:
        yield "note", printable(note)


def findings(counterexample: Counterexample, reason: str) -> Iterator[tuple[str, str]]:
    """All of a counterexample but its states, and but a first cause that the verdict's `reason` gives."""
    if period := counterexample.period:
        yield "period", f"{period:,}" + (" (a fixed point)" if period == 1 else "")
    if counterexample.interpretation is not None:
        yield "interpretation", assignment(counterexample.interpretation)
    for position, sentence in enumerate(counterexample.broken):
        if position or not reason.endswith(sentence):
            yield "also broken" if position else "because", printable(sentence)
    for key, value in counterexample.details.items():
        yield printable(key).replace("_", " "), clipped(shown(value), _MAX_DETAIL_WIDTH)


def counterexamples(result: Result) -> list[Counterexample]:
    """Its own: those that it shares with a part are shown under that part."""
    if any(part.counterexample == result.counterexample for part in telling_parts(result)[0]):
        return []
    return [*filter(None, [result.counterexample]), *result.more_counterexamples]


def telling_parts(result: Result) -> tuple[list[Result], str]:
    """The parts to show, and a count of the others. A part with limits of its own is never left out."""
    limits = {*result.assumptions, result.bound, None}
    by_interest = sorted(range(len(result.parts)), key=lambda position: bool(result.parts[position]))
    chosen = set(by_interest[:MAX_PARTS])
    kept, others = [], []
    for position, part in enumerate(result.parts):
        if position in chosen or not limits.issuperset([*part.assumptions, part.bound]):
            kept.append(part)
        else:
            others.append(part)
    return kept, f"{counted(len(others), 'more part')}: {_tally(others)}" if others else ""


def _tally(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(counts.items()))


def summary(results: Sequence[Result], errors: Sequence[InputError]) -> tuple[str, str]:
    """The standing of a whole run, and its last line."""
    standings = Counter(map(standing, results))
    clauses = [f"{counted(len(results), 'claim')}: {_tally(results)}" if results else "no claim was checked"]
    if standings["unexpected"]:
        clauses.append(f"{standings['unexpected']:,} not as expected")
    elif results and not standings["undecided"] and not errors:
        clauses.append("all as expected")
    if errors:
        clauses.append(counted(len(errors), "input error"))
    failed = errors or standings["unexpected"]
    return "unexpected" if failed else "undecided" if standings["undecided"] else "expected", "; ".join(
        clauses
    )
