"""In each example, the likeliest answer to a query stays strictly the likeliest within ε of the inputs.

A query without unbound variables has two answers: true and false.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

from nesyformal.circuit import FALSE
from nesyformal.claims.prototypes.answers import root_graph, run
from nesyformal.claims.prototypes.boxes import Contest, judge_contests, overtaken
from nesyformal.claims.prototypes.options import distance, in_float32, query_of, read_archives, subject_of
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.formats.table import Table
from nesyformal.probabilistic.data import examples
from nesyformal.probabilistic.grounding import bind, ground
from nesyformal.probabilistic.terms import Value, variable_names
from nesyformal.probabilistic.unfolding import unfold
from nesyformal.results import Result
from nesyformal.tensor.graph import Graph
from nesyformal.tensor.problem import Box
from nesyformal.theory import Claim, Theory


def read_options(theory: Theory, table: Table) -> dict[str, Any]:
    return read_archives(table, ["data"])


def validate(theory: Theory, claim: Claim) -> None:
    subject_of(theory)
    distance(claim, "epsilon")
    in_float32(claim)
    bindings = examples(claim.options["data"])
    query_of(claim, bindings)
    if not bindings.arrays:
        raise InputError("`data` holds no input of a network", "give rows of numbers for a variable")
    if limits := _range(claim):
        for name, rows in bindings.arrays.items():
            if float(rows.min()) < limits[0] or float(rows.max()) > limits[1]:
                raise InputError(f"{name} has values outside `range`", "scale the data, or widen the range")


def _range(claim: Claim) -> tuple[Fraction, Fraction] | None:
    match claim.options.get("range"):
        case None:
            return None
        case [low, high] if exact(low) < exact(high):
            return exact(low), exact(high)
    raise InputError("`range` is not a lower and a higher number", "write, say, range = [0, 1]")


def contests(context: Context, claim: Claim) -> list[Contest]:
    subject, bindings = subject_of(context.theory), examples(claim.options["data"])
    query = bind(query_of(claim, bindings), bindings.placeholders)
    sizes = {name: rows.shape[1] for name, rows in sorted(bindings.arrays.items())}

    @cache
    def answers(symbols: tuple[Value, ...]) -> tuple[Graph, list[str]]:
        asked = bind(query, dict(zip(bindings.symbols, symbols)))
        grounding = ground(subject.program, asked)
        if variable_names(asked):
            literals = {a.text: a.literal for a in grounding.answers if a.literal != FALSE}
        else:
            literals = {"true": grounding.answers[0].literal, "false": -grounding.answers[0].literal}
        if len(literals) < 2:
            raise InputError(
                f"{claim.options['query']} has fewer than two possible answers", "check the query"
            )
        labels = sorted(literals)
        # Dividing by the evidence would not change which is the greatest.
        roots = [grounding.circuit.all_of((literals[label], grounding.evidence)) for label in labels]
        return root_graph(subject, unfold(grounding, roots), sizes), labels

    epsilon, limits = distance(claim, "epsilon"), _range(claim)
    found = []
    for row, symbols in enumerate(bindings.rows(bindings.symbols)):
        graph, labels = answers(symbols)
        centre = np.concatenate([bindings.arrays[name][row] for name in sizes])
        lower, upper = ([Fraction(x) + shift for x in centre.tolist()] for shift in (-epsilon, epsilon))
        if limits:
            lower, upper = [max(x, limits[0]) for x in lower], [min(x, limits[1]) for x in upper]
        winner = int(run(graph, centre[None])[0].argmax())
        problem = overtaken(graph, Box.of(lower, upper), winner, in_float32(claim))
        found.append(Contest(f"example {row}", problem, labels, winner, partial(_show, sizes)))
    return found


def _show(sizes: Mapping[str, int], point: list[float]) -> dict[str, Any]:
    values = iter(point)
    return {"inputs": {name: [next(values) for _ in range(size)] for name, size in sizes.items()}}


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    boxes = context.once(claim, lambda: contests(context, claim))
    proved = f"the answer to {claim.options['query']} is unchanged around every example"
    bound = f"inputs within {float(distance(claim, 'epsilon')):g} of an example in each coordinate"
    if limits := _range(claim):
        bound += f", and from {float(limits[0]):g} to {float(limits[1]):g}"
    return replace(judge_contests(context, boxes, argument, proved), bound=bound)
