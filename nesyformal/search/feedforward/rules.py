"""Arguments for the rules of a claim, and an input that meets the assumptions."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from nesyformal.circuit import TRUE
from nesyformal.claims.feedforward.rules import Rule
from nesyformal.claims.feedforward.subject import subject_of
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.engines.bounds import argue
from nesyformal.engines.bounds.ties import WITHIN_ROUNDING
from nesyformal.errors import InputError, Undecided
from nesyformal.tensor.conditions import holds
from nesyformal.tensor.layout import layout_of
from nesyformal.tensor.points import is_violation
from nesyformal.tensor.problem import Problem
from nesyformal.theory import Claim

_FOR_THE_JUDGE = 0.05  # of the time, so that decided rules are still reported when others run out of it
_MAX_SHRUNK = 300


def example(context: Context) -> list[Any]:
    subject = subject_of(context)
    domain = subject.domain
    point = list(domain.boxes[0].lower)
    for group in domain.one_hot:
        point[max(group, key=domain.boxes[0].upper.__getitem__)] = Fraction(1)
    if holds(subject.condition(subject.assumed), point, ()):
        return [0, [str(x) for x in point]]
    argument = argue(subject.problem(TRUE, float32=False))
    if argument["violations"]:
        return list(argument["violations"][0])
    if len(argument["proved"]) == len(domain.boxes):
        raise InputError("`assume` excludes every input, so any claim would hold", "loosen it, or the bounds")
    raise Undecided(f"no input was found that meets `assume`: {argument['open']}")


def argue_rules(context: Context, claim: Claim, rules: Sequence[Rule]) -> list[dict[str, Any]]:
    """Each rule gets a share of the time. Those that it did not suffice for then get what is left."""
    every_box = subject_of(context).network.inputs.rows
    arguments: dict[Problem, dict[str, Any]] = {}
    waiting = list(dict.fromkeys(rule.problem for rule in rules))
    with allow(seconds_left() * (1 - _FOR_THE_JUDGE)):
        for _ in range(2):
            late: list[Problem] = []
            for position, problem in enumerate(waiting):
                with allow(seconds_left() / min(len(waiting) - position, 2 + len(late))):
                    arguments[problem] = argue(problem, claim.counterexamples, every_box)
                    late += [problem] * (
                        seconds_left() <= 0 and (every_box or not arguments[problem]["violations"])
                    )
            waiting = late if late and seconds_left() > 1 and late[0] is not waiting[-1] else []
        for problem, argument in arguments.items():
            argument["shown"] = claim.counterexamples
            if argument["violations"] and not every_box:
                _shrink(problem, argument["violations"])
            elif problem.float32 and argument["open"] == WITHIN_ROUNDING:
                argument["open"] = _in_exact_arithmetic(problem)
    return [arguments[rule.problem] for rule in rules]


def is_proved(problem: Problem, argument: dict[str, Any]) -> bool:
    return len(argument["proved"]) == len(problem.domain.boxes)


def _shrink(problem: Problem, violations: list[list[Any]]) -> None:
    """Make false as many Boolean inputs of the first counterexample as can be, one at a time."""
    box, point = violations[0][0], [Fraction(x) for x in violations[0][1]]
    lower, others = problem.domain.boxes[box].lower, [other for _, other in violations[1:]]
    for _ in range(2):
        for k in [k for k in sorted(problem.domain.two_valued) if point[k] != lower[k]][:_MAX_SHRUNK]:
            smaller = [*point[:k], lower[k], *point[k + 1 :]]
            if seconds_left() > 0 and is_violation(layout_of(problem), box, smaller):
                point = point if [str(x) for x in smaller] in others else smaller
    violations[0] = [box, [str(x) for x in point]]


def _in_exact_arithmetic(problem: Problem) -> str:
    """Why the verdict is unknown, when rounding is the obstacle."""
    exactly = replace(problem, float32=False)
    with allow(min(seconds_left() / 2, 10)):
        argument = argue(exactly)
    remedy = '; `arithmetic = "exact"` asks for that reading alone'
    if argument["violations"]:
        return "it fails in exact arithmetic, but no float32 run was found that shows it" + remedy
    if is_proved(exactly, argument):
        return (
            "it holds in exact arithmetic, but float32 rounding or overflow could change the outcome" + remedy
        )
    return f"{WITHIN_ROUNDING} of float32; try a threshold or tolerance with some room"
