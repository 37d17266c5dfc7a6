"""A problem on one region as SMT-LIB, for the ties that rounded bounds cannot decide."""

from fractions import Fraction

import numpy as np

from nesyformal.tensor.conditions import All, Comparison, Condition, Not, bottom_up
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.evaluate import Irrational, exact_weights
from nesyformal.tensor.graph import Linear, Unary
from nesyformal.tensor.problem import Problem, Region
from nesyformal.tensor.rounding import Rounding


def script(problem: Problem, region: Region) -> str:
    """Its models are the violations in the region; input k is `v0_k`. Raises `Irrational` for a curve."""
    graph, domain = problem.graph, problem.domain
    box = domain.boxes[region[0]]
    lines = []
    ends = (map(_number, end) for end in (box.lower, box.upper, region[1], region[2]))
    for k, (low, high, least, most) in enumerate(zip(*ends, strict=True)):
        lines.append(f"(declare-const v0_{k} Real)")
        lines.append(f"(assert (and (<= {low} v0_{k} {high}) (<= {least} v0_{k} {most})))")
        if k in domain.two_valued:
            lines.append(f"(assert (or (= v0_{k} {low}) (= v0_{k} {high})))")
    lines += [f"(assert (= 1 {_sum([f'v0_{k}' for k in group])}))" for group in domain.one_hot]

    corners = np.array([region[1]]), np.array([region[2]])
    enclosure = Enclosure(Rounding(graph, float32=False), {0: corners}, lambda index, bounds: None)
    if not enclosure.defined.all():
        raise Irrational
    for index, node in enumerate(graph.nodes[1:], 1):
        names = [[f"v{source}_{k}" for k in range(graph.nodes[source].size)] for source in node.sources]
        if isinstance(node, Linear):
            terms = [[_number(bias)] for bias in node.bias.tolist()]
            for source, weights in zip(names, exact_weights(node)):
                for row, column, weight in weights:
                    terms[row].append(f"(* {_number(weight)} {source[column]})")
            values = list(map(_sum, terms))
        elif isinstance(node, Unary):
            lower, upper = (end[0].tolist() for end in enclosure.ranges[node.sources[0]])
            leaks = np.broadcast_to(node.leak, node.size).tolist()
            values = [_unary(node.function, *each) for each in zip(names[0], leaks, lower, upper)]
        else:
            values = [f"(* {left} {right})" for left, right in zip(*names)]
        lines += [_define(f"v{index}_{k}", "Real", value) for k, value in enumerate(values)]

    truths: dict[Condition, str] = {}
    for part in bottom_up(problem.violation):
        if isinstance(part, Comparison):
            places = [((0, k) if side == "x" else graph.outputs[k], c) for (side, k), c in part.terms]
            total = _sum([f"(* {_number(c)} v{node}_{at})" for (node, at), c in places])
            text = f"({'>' if part.strict else '>='} {total} {_number(part.bound)})"
        elif isinstance(part, Not):
            text = f"(not {truths[part.part]})"
        else:
            assert isinstance(part, All)
            text = f"(and true true {' '.join(truths[each] for each in part.parts)})"
        truths[part] = f"c{len(truths)}"
        lines.append(_define(truths[part], "Bool", text))
    return "\n".join([*lines, f"(assert {truths[problem.violation]})"])


def _define(name: str, sort: str, value: str) -> str:
    return f"(declare-const {name} {sort}) (assert (= {name} {value}))"


def _unary(function: str, x: str, leak: float, lower: float, upper: float) -> str:
    if function == "square":
        return f"(* {x} {x})"
    if function == "reciprocal":
        return f"(/ 1.0 {x})"
    if function not in ("relu", "step"):
        raise Irrational
    above, below = (x, f"(* {_number(leak)} {x})") if function == "relu" else ("1.0", "0.0")
    return above if lower > 0 else below if upper < 0 else f"(ite (>= {x} 0.0) {above} {below})"


def _sum(terms: list[str]) -> str:
    return f"(+ {' '.join(terms)})" if len(terms) > 1 else terms[0]


def _number(value: Fraction | float) -> str:
    top, bottom = abs(Fraction(value)).as_integer_ratio()
    text = f"{top}.0" if bottom == 1 else f"(/ {top}.0 {bottom}.0)"
    return f"(- {text})" if value < 0 else text
