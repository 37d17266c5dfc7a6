"""A claim as a list of rules, each with the problem of finding an input that breaks it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from nesyformal.claims.feedforward.subject import subject_of
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import Counterexample, Result, all_of, refuted
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.problem import Problem


class Rule(NamedTuple):
    name: str
    problem: Problem
    # Says why a counterexample breaks the rule, by plain evaluation that owes nothing to `problem`.
    explain: Callable[[Counterexample, Sequence[Fraction]], Sequence[str]]


def judge_rules(
    context: Context, rules: Sequence[Rule], arguments: Sequence[Mapping[str, Any]]
) -> list[Result]:
    confirm(len(arguments) == len(rules), "a rule has no argument")
    return [_judge_rule(context, rule, argument) for rule, argument in zip(rules, arguments)]


def _judge_rule(context: Context, rule: Rule, argument: Mapping[str, Any]) -> Result:
    subject = subject_of(context)
    finding = judge_problem(context.require, rule.problem, argument)
    broken, boxes = len({box for box, _ in finding.violations}), len(rule.problem.domain.boxes)
    left = boxes - broken - len(finding.proved)
    if finding.violations:
        found = []
        for box, point in finding.violations[: max(1, argument["shown"])]:
            outputs = subject.outputs(rule.problem, point)
            found.append(counterexample := subject.counterexample(box, point, outputs))
            counterexample.broken = rule.explain(counterexample, outputs)
            confirm(counterexample.broken, "a counterexample does not break its rule")
        result = refuted("an input breaks it", found)
        if subject.network.inputs.rows:
            result.reason = f"it is broken near {broken:,} of {boxes:,} rows ({broken / boxes:.1%})"
            result.reason += f", and undecided near {left:,} more" if left else ""
    elif finding.complete:
        result = Result("proved", f"it holds {subject.scope()}")
    else:
        near = f"undecided near {left:,} of {boxes:,} rows: " if subject.network.inputs.rows else ""
        result = Result("unknown", near + finding.reason)
    if subject.network.inputs.rows and not left:
        result.value = Fraction(broken, boxes)
    result.claim = rule.name
    return result


def joined(parts: Sequence[Result], proved: str, broken: str) -> Result:
    """One result from those of the rules. `broken` words the refutation when there is only one rule."""
    if len(parts) != 1:
        result = all_of(parts, proved)
        if count := sum(part.verdict == "refuted" for part in parts):
            result.reason = f"{count:,} of {len(parts):,} parts fail; {result.reason}"
        return result
    (part,) = parts
    share = part.reason.removeprefix("it is broken") if part.reason.startswith("it is broken") else ""
    reason = {"proved": proved, "refuted": broken + (share or " on some input")}.get(
        part.verdict, part.reason
    )
    return replace(part, reason=reason)
