"""Claims made of several questions of one form: does one output stay the greatest throughout a box?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nesyformal.claims.prototypes.answers import run
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.conditions import any_of, at_least
from nesyformal.tensor.graph import Graph
from nesyformal.tensor.problem import Box, Domain, Point, Problem


@dataclass(frozen=True)
class Contest:
    """`labels` names the graph's outputs. `show` gives a point as a counterexample's JSON data."""

    name: str
    problem: Problem
    labels: Sequence[str]
    winner: int
    show: Callable[[list[float]], dict[str, Any]]


def overtaken(graph: Graph, box: Box, winner: int, float32: bool) -> Problem:
    rivals = [k for k in range(graph.output_size) if k != winner]
    violation = any_of(at_least(0, {rival: 1, winner: -1}) for rival in rivals)
    return Problem(graph, Domain((box,)), violation, float32)


def judge_contests(
    context: Context, contests: Sequence[Contest], argument: Mapping[str, Any], proved: str
) -> Result:
    """The argument has one of the bounds engine's for each contest."""
    confirm(len(argument["contests"]) == len(contests), "the argument is about another number of boxes")
    arithmetic = "float32" if contests[0].problem.float32 else "real"
    parts = []
    for contest, found in zip(contests, argument["contests"]):
        finding = judge_problem(context.require, contest.problem, found)
        if finding.violations:
            part = _lost(contest, finding.violations[0][1])
        elif finding.complete:
            part = Result("proved", f"{contest.labels[contest.winner]} stays the likeliest")
        else:
            part = Result("unknown", finding.reason)
        parts.append(replace(part, claim=contest.name, arithmetic=arithmetic))
    return replace(all_of(parts, proved), arithmetic=arithmetic)


def _lost(contest: Contest, exact_point: Point) -> Result:
    point = [float(x) for x in exact_point]
    outputs = run(contest.problem.graph, np.array([point]))[0].tolist()
    rival = max((k for k in range(len(outputs)) if k != contest.winner), key=outputs.__getitem__)
    expected, instead = contest.labels[contest.winner], contest.labels[rival]
    state = {expected: outputs[contest.winner], instead: outputs[rival]}
    details = {"expected": expected, "instead": instead, **contest.show(point)}
    reason = f"{instead} has probability {state[instead]:.4g}, against {state[expected]:.4g} for {expected}"
    return Result("refuted", reason, Counterexample([state], details=details))
