"""A VNN-LIB property: its answer, and its witness in VNN-COMP's form."""

from collections.abc import Sequence
from decimal import Decimal, localcontext

import numpy as np

from nesyformal.engines.bounds import argue
from nesyformal.errors import Undecided
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.conditions import Condition
from nesyformal.tensor.evaluate import evaluate
from nesyformal.tensor.graph import Graph
from nesyformal.tensor.problem import Domain, Point, Problem


def satisfy(graph: Graph, cases: Sequence[tuple[Domain, Condition]]) -> Point | None:
    """An input that meets some case in real arithmetic, or None if there is none. May raise `Undecided`."""
    reason = ""
    for domain, condition in cases:
        problem = Problem(graph, domain, condition, float32=False)
        finding = judge_problem(lambda shown: None, problem, argue(problem))  # the engine has just shown them
        if finding.violations:
            return finding.violations[0][1]
        if not finding.complete:
            reason = finding.reason or "the search stopped early"
    if reason:
        raise Undecided(reason)
    return None


def witness_text(graph: Graph, point: Point) -> str:
    """Inputs are written out in full, so that they read back as the very point that was checked."""
    with localcontext(prec=160):
        lines = [f"(X_{k} {Decimal(x.numerator) / x.denominator:f})" for k, x in enumerate(point)]
    outputs = evaluate(graph, np.array([[float(x) for x in point]]))[0]
    lines += [f"(Y_{k} {np.format_float_positional(y, trim='0')})" for k, y in enumerate(outputs)]
    return "(" + "\n ".join(lines) + ")"
