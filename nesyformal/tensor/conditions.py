"""Boolean combinations of linear comparisons on a network's inputs and outputs, with exact numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

Number = Fraction | int | float


class Condition:
    """Combine with `&`, `|`, `^` and `~`, or with `all_of` and `any_of`."""

    def __and__(self, other: "Condition") -> "Condition":
        return All((self, other))

    def __or__(self, other: "Condition") -> "Condition":
        return any_of((self, other))

    def __xor__(self, other: "Condition") -> "Condition":
        return (self & ~other) | (~self & other)

    def __invert__(self) -> "Condition":
        return self.part if isinstance(self, Not) else Not(self)


@dataclass(frozen=True)
class Comparison(Condition):
    """Σ coefficient · variable ≥ bound, or > if strict. The first coefficient is 1, so equal ones are equal.

    A variable is ("x", k) for input k, or ("y", k) for output k.
    """

    terms: tuple[tuple[tuple[str, int], Fraction], ...]
    bound: Fraction
    strict: bool

    def __hash__(self) -> int:
        return hash((self.terms[0][0], self.terms[-1][0], self.bound.numerator))  # fractions hash slowly


class Ranking(Comparison):
    """Compares two outputs of a softmax, and serves only to say which of them all is the greatest."""


@dataclass(frozen=True)
class Not(Condition):
    part: Condition


@dataclass(frozen=True, eq=False)
class All(Condition):
    parts: tuple[Condition, ...]


TRUE = All(())
FALSE = Not(TRUE)


def all_of(parts: Iterable[Condition]) -> Condition:
    return All(tuple(parts))


def any_of(parts: Iterable[Condition]) -> Condition:
    return ~All(tuple(~part for part in parts))


def at_least(
    bound: Number,
    outputs: Mapping[int, Number] | None = None,
    inputs: Mapping[int, Number] | None = None,
    strict: bool = False,
    kind: type[Comparison] = Comparison,
) -> Condition:
    """Σ outputs[k]·y_k + Σ inputs[k]·x_k ≥ bound (> if strict). Negate it with `~` for < and ≤."""
    named = (("x", inputs or {}), ("y", outputs or {}))
    terms = sorted(((side, int(k)), Fraction(c)) for side, weights in named for k, c in weights.items() if c)
    if not terms:
        return TRUE if bound < 0 or (bound == 0 and not strict) else FALSE
    first = terms[0][1]
    comparison = kind(tuple((v, c / first) for v, c in terms), Fraction(bound) / first, strict == (first > 0))
    return comparison if first > 0 else ~comparison


def bottom_up(root: Condition) -> Iterator[Condition]:
    """Each distinct part once, after its own parts. Conditions may be far deeper than Python's stack."""
    seen: set[Condition] = set()
    stack = [(root, False)]
    while stack:
        condition, expanded = stack.pop()
        if expanded:
            yield condition
        elif condition not in seen:
            seen.add(condition)
            stack.append((condition, True))
            if isinstance(condition, All):
                stack.extend((part, False) for part in reversed(condition.parts))
            elif isinstance(condition, Not):
                stack.append((condition.part, False))


def holds(root: Condition, inputs: Sequence[Fraction], outputs: Sequence[Fraction]) -> bool:
    values = {"x": inputs, "y": outputs}
    truth: dict[Condition, bool] = {}
    for condition in bottom_up(root):
        if isinstance(condition, Comparison):
            total = sum(c * values[side][k] for (side, k), c in condition.terms)
            truth[condition] = total > condition.bound if condition.strict else total >= condition.bound
        elif isinstance(condition, Not):
            truth[condition] = not truth[condition.part]
        elif isinstance(condition, All):
            truth[condition] = all(truth[part] for part in condition.parts)
    return truth[root]
