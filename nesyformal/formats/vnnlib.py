"""VNN-LIB properties: assertions on the inputs X_k and outputs Y_k that together describe a violation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise
from math import prod
from typing import Any

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.logic.knowledge import Source
from nesyformal.tensor.conditions import (
    FALSE,
    TRUE,
    All,
    Comparison,
    Condition,
    Not,
    all_of,
    any_of,
    at_least,
)
from nesyformal.tensor.problem import Box, Domain

MAX_DEPTH = 200
MAX_CASES = 100_000
_LARGEST = 10**100  # of a coefficient or bound, and of its reciprocal for a coefficient
_TOKEN = re.compile(r";.*|[()]|[^\s();]+")
_VARIABLE = re.compile(r"([XY])_(0|[1-9][0-9]{0,8})")
_CONSTANT = ("", 0)
_ORDERS = {">=": (1, False), ">": (1, True), "<=": (-1, False), "<": (-1, True)}
_OPERATORS = ["and", "or", "not", "=>", "=", "distinct", "+", "-", "*", "/", *_ORDERS]

Sum = dict[tuple[str, int], Fraction]


@dataclass
class _Case:
    """Bounds on single inputs, and the rest of a conjunction."""

    lower: dict[int, Fraction] = field(default_factory=dict)
    upper: dict[int, Fraction] = field(default_factory=dict)
    rest: list[Condition] = field(default_factory=list)

    def absorb(self, other: "_Case") -> "_Case":
        self.lower |= {k: max(x, self.lower.get(k, x)) for k, x in other.lower.items()}
        self.upper |= {k: min(x, self.upper.get(k, x)) for k, x in other.upper.items()}
        self.rest += other.rest
        return self


def read_vnnlib(source: Source, inputs: int, outputs: int) -> list[tuple[Domain, Condition]]:
    """The property is satisfiable when some condition holds somewhere in the domain beside it."""
    reader = _Reader(source, {"X": inputs, "Y": outputs})
    assertions = list(reader.assertions())
    if not assertions:
        raise InputError("the property asserts nothing", "it may be empty or truncated", source.file)
    by_condition: dict[tuple[Condition, ...], list[Box]] = {}
    try:
        cases = _cases(all_of(assertions))
    except InputError as error:
        raise InputError(error.cause, error.remedy, source.file) from None
    for case in cases:
        if any(low > case.upper.get(k, low) for k, low in case.lower.items()):
            continue
        for k in range(inputs):
            if k not in case.lower or k not in case.upper:
                side, sign = ("lower", ">=") if k not in case.lower else ("upper", "<=")
                raise InputError(
                    f"X_{k} has no {side} bound", f"add (assert ({sign} X_{k} ...))", source.file
                )
        box = Box(*(tuple(ends[k] for k in range(inputs)) for ends in (case.lower, case.upper)))
        by_condition.setdefault(tuple(case.rest), []).append(box)
    by_boxes: dict[tuple[Box, ...], list[Condition]] = {}
    for rest, boxes in by_condition.items():
        by_boxes.setdefault(tuple(dict.fromkeys(boxes)), []).append(all_of(rest))
    return [(Domain(boxes), any_of(conditions)) for boxes, conditions in by_boxes.items()]


def _cases(condition: Condition) -> list[_Case]:
    """Multiplies out only those disjunctions that bound inputs."""
    negated = isinstance(condition, Not)
    inner = ~condition if negated else condition
    if isinstance(inner, Comparison):
        ((side, k), _), *others = inner.terms
        if others or side == "y":
            return [_Case(rest=[condition])]
        excludes_end = inner.strict != negated
        rest = [condition] if excludes_end else []
        return [_Case({}, {k: inner.bound}, rest) if negated else _Case({k: inner.bound}, {}, rest)]
    assert isinstance(inner, All)
    if negated:
        cases = [case for part in inner.parts for case in _cases(~part)]
        return cases if any(case.lower or case.upper for case in cases) else [_Case(rest=[condition])]
    parts = sorted(map(_cases, inner.parts), key=len)
    if prod(map(len, parts)) > MAX_CASES:
        raise InputError(f"the inputs' bounds fall into over {MAX_CASES:,} cases", "split the property")
    cases = [_Case()]
    for choices in parts:
        if len(choices) == 1:
            cases[0].absorb(choices[0])
        else:
            cases = [_Case().absorb(case).absorb(choice) for case in cases for choice in choices]
    return cases


class _Reader:
    def __init__(self, source: Source, sizes: dict[str, int]):
        self.source = source
        self.sizes = sizes
        self.declared: dict[str, tuple[str, int]] = {}

    def assertions(self) -> Iterator[Condition]:
        for line, command in self._commands():
            try:
                if command[:1] == ["assert"] and len(command) == 2:
                    yield self._condition(command[1])
                else:
                    self._declare(command)
            except InputError as error:
                raise self.source.error(line, error.cause, error.remedy) from None

    def _commands(self) -> Iterator[tuple[int, list[Any]]]:
        stack: list[list[Any]] = []
        start = 1
        for line, text in self.source.lines():
            for token in _TOKEN.findall(text):
                if token == "(":
                    start = start if stack else line
                    stack.append([])
                    if len(stack) > MAX_DEPTH:
                        raise self.source.error(line, f"nesting is over {MAX_DEPTH} deep", "flatten it")
                elif token[0] == ";":
                    continue
                elif not stack:
                    remedy = "remove it" if token == ")" else "a comment starts with ;"
                    raise self.source.error(line, f"{token[:40]!r} stands outside any command", remedy)
                elif token != ")":
                    stack[-1].append(token)
                elif len(stack) > 1:
                    stack[-2].append(stack.pop())
                else:
                    yield start, stack.pop()
        if stack:
            raise self.source.error(start, "this command is never closed", "add ) or check for truncation")

    def _declare(self, command: list[Any]) -> None:
        match command:
            case ["declare-const", str(name), "Real"] | ["declare-fun", str(name), [], "Real"]:
                if not (parts := _VARIABLE.fullmatch(name)):
                    raise InputError(
                        f"{name!r} is neither an input nor an output", "name them X_0, ... and Y_0, ..."
                    )
                if int(parts[2]) >= (size := self.sizes[parts[1]]):
                    what = "inputs" if parts[1] == "X" else "outputs"
                    raise InputError(
                        f"{name} is declared, but the model has {size} {what}", "they count from 0"
                    )
                self.declared[name] = parts[1].lower(), int(parts[2])
            case ["check-sat" | "get-model" | "exit" | "set-logic" | "set-info" | "set-option", *_]:
                pass
            case _:
                remedy = "write (declare-const X_0 Real) or (assert CONDITION), as in VNN-LIB 1"
                raise InputError(f"cannot read the command {_shown(command)}", remedy)

    def _condition(self, expression: Any) -> Condition:
        match expression:
            case "true" | "false":
                return TRUE if expression == "true" else FALSE
            case ["and" | "or" as connective, *parts]:
                return (all_of if connective == "and" else any_of)([self._condition(part) for part in parts])
            case ["not", part]:
                return ~self._condition(part)
            case ["=>", premise, conclusion]:
                return ~self._condition(premise) | self._condition(conclusion)
            case ["=", _, _, *_]:
                return all_of([self._condition([order, *expression[1:]]) for order in ("<=", ">=")])
            case ["distinct", _, _, *_]:
                return all_of([~self._condition(["=", *pair]) for pair in combinations(expression[1:], 2)])
            case [str(order), _, _, *_] if order in _ORDERS:
                sums = [self._sum(part) for part in expression[1:]]
                links = [_compare(*pair, *_ORDERS[order]) for pair in pairwise(sums)]
                return links[0] if len(links) == 1 else all_of(links)
        raise _unreadable(expression, "a condition")

    def _sum(self, expression: Any) -> Sum:
        match expression:
            case str(name) if name in self.declared:
                return {self.declared[name]: Fraction(1)}
            case str(word) if word.lstrip("+-")[:1] in "0123456789.":
                return {_CONSTANT: exact(word)}
            case str(name):
                raise InputError(
                    f"{name[:40]!r} is not declared", suggest(name, self.declared, "declare it first")
                )
            case ["+", _, *_]:
                return reduce(_added, map(self._sum, expression[1:]))
            case ["-", part]:
                return _added({}, self._sum(part), -1)
            case ["-", first, *rest]:
                return reduce(lambda total, part: _added(total, self._sum(part), -1), rest, self._sum(first))
            case ["*" | "/" as operator, first, _, *_]:
                total = self._sum(first)
                for factor in map(self._sum, expression[2:]):
                    if operator == "*" and set(total) == {_CONSTANT}:
                        total, factor = factor, total
                    if set(factor) != {_CONSTANT} or (operator == "/" and not factor[_CONSTANT]):
                        raise InputError(
                            f"{_shown(expression)} is not linear", "scale variables only by numbers"
                        )
                    total = _added({}, total, factor[_CONSTANT] ** (1 if operator == "*" else -1))
                return total
        raise _unreadable(expression, "a number")


def _added(total: Sum, other: Sum, scale: Fraction | int = 1) -> Sum:
    for variable, coefficient in other.items():
        total[variable] = value = total.get(variable, 0) + scale * coefficient
        if value and not Fraction(1, _LARGEST) < abs(value) < _LARGEST and variable != _CONSTANT:
            raise InputError("a coefficient is beyond 1e±100", "scale the comparison")
        if value.numerator.bit_length() + value.denominator.bit_length() > 20_000:
            raise InputError("a number has too many digits", "round it")
    return total


def _compare(left: Sum, right: Sum, sign: int, strict: bool) -> Condition:
    difference = _added(_added({}, left, sign), right, -sign)
    weights = [{k: c for (side, k), c in difference.items() if side == wanted} for wanted in "yx"]
    return at_least(-difference.get(_CONSTANT, 0), weights[0], weights[1], strict)


def _unreadable(expression: Any, what: str) -> InputError:
    return InputError(
        f"{_shown(expression)} is not {what}", f"the operators are {' '.join(_OPERATORS)}, written first"
    )


def _shown(expression: Any) -> str:
    text = expression if isinstance(expression, str) else f"({' '.join(map(_shown, expression[:6]))})"
    return text if len(text) <= 60 else text[:57] + "..."
