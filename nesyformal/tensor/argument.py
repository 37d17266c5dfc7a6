"""Judges what the search says about a problem. Claims on trained networks all go through here.

The argument is JSON, as `engines.bounds.argue` gives it:

    {"violations": [[box, [fraction, ...]], ...], "proved": [box, ...], "ties": [[box, lower, upper], ...],
     "open": why some boxes are neither, or null}
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from nesyformal.errors import confirm
from nesyformal.obligations import Obligation, SmtUnsatisfiable
from nesyformal.tensor.layout import layout_of
from nesyformal.tensor.points import is_violation
from nesyformal.tensor.problem import NoViolation, Point, Problem


class Finding(NamedTuple):
    violations: list[tuple[int, Point]]  # replayed, each with the box that it lies in
    proved: list[int]  # the boxes that hold none
    complete: bool  # every box is proved
    reason: str  # why a box is left open


def judge_problem(
    require: Callable[[Obligation], None], problem: Problem, argument: Mapping[str, Any]
) -> Finding:
    boxes = range(len(problem.domain.boxes))
    violations: list[tuple[int, Point]] = [
        (box, [Fraction(x) for x in point]) for box, point in argument["violations"]
    ]
    for box, point in violations:
        confirm(
            box in boxes and is_violation(layout_of(problem), box, point), "a counterexample does not replay"
        )
    proved = sorted(set(argument["proved"]))
    confirm(all(box in boxes for box in proved), "a proved box is not in the domain")
    ties = tuple(
        (box, tuple(map(float, low)), tuple(map(float, high))) for box, low, high in argument["ties"]
    )
    if proved:
        require(NoViolation(problem, tuple(proved), ties))
    for region in ties:
        from nesyformal.tensor.smt_script import script

        confirm(region[0] in proved and not problem.float32, "z3 cannot speak for a float32 run")
        require(SmtUnsatisfiable(script(problem, region)))
    return Finding(violations, proved, len(proved) == len(boxes), str(argument["open"] or ""))
