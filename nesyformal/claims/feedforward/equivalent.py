"""Two networks agree on every input: on the truth of each output, or on its value to within a tolerance."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from nesyformal.claims.feedforward.rules import Rule, joined, judge_rules
from nesyformal.claims.feedforward.subject import subject_of, validate_subject
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.formats.table import Table
from nesyformal.networks.feedforward import FeedForward
from nesyformal.networks.feedforward_atoms import output_conditions
from nesyformal.networks.feedforward_inputs import show
from nesyformal.results import Counterexample, Result
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.conditions import Condition, at_least, holds
from nesyformal.tensor.graph import Array, Graph
from nesyformal.tensor.problem import Problem
from nesyformal.tensor.twins import embed_twin
from nesyformal.theory import Claim, Theory


def read_options(theory: Theory, table: Table) -> dict[str, Any]:
    assert isinstance(theory.network, FeedForward)
    return {"other": theory.network.imported(table.file("other"))} if "other" in table else {}


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)
    network = theory.network
    assert isinstance(network, FeedForward)
    if isinstance(other := claim.options["other"], FeedForward):
        if _interface(other) != _interface(network):
            cause = "the other network differs in the names or order of its inputs or outputs, or in `values`"
            raise InputError(cause, "declare both alike, or give its model alone to match them in order")
        if "tolerance" not in claim.options:
            claim.options.setdefault("other_threshold", other.threshold)
        other = other.graph
    other = claim.options["other"] = network.imported(other)
    shapes = [
        f"{graph.input_size} inputs and {graph.output_size} outputs" for graph in (other, network.graph)
    ]
    if shapes[0] != shapes[1]:
        raise InputError(f"the other network has {shapes[0]}, not {shapes[1]}", "they must match, in order")
    if "tolerance" in claim.options:
        if exact(claim.options["tolerance"]) < 0 or "other_threshold" in claim.options:
            raise InputError("the tolerance is negative, or stands beside a threshold", "give one distance")
    elif network.real_outputs:
        raise InputError("the network has real outputs, which are never true or false", "set `tolerance`")
    else:
        _other_conditions(network, claim, 0)


def _interface(network: FeedForward) -> tuple[object, ...]:
    return network.input_names.names, network.output_names.names, network.inputs.values


def _other_conditions(network: FeedForward, claim: Claim, first: int) -> dict[str, Condition]:
    threshold = claim.options.get("other_threshold", network.threshold)
    return output_conditions(claim.options["other"], network.output_names, threshold, set(), first)


def rules(context: Context, claim: Claim) -> list[Rule]:
    return context.once(("equivalent", claim), lambda: _rules(context, claim))


def _rules(context: Context, claim: Claim) -> list[Rule]:
    subject = subject_of(context)
    network, other = subject.network, claim.options["other"]
    tolerance = exact(claim.options["tolerance"]) if "tolerance" in claim.options else None
    both, count = _side_by_side(subject.graph, other, tolerance is not None), other.output_size
    theirs = _other_conditions(network, claim, count) if tolerance is None else {}

    def explain(
        name: str, k: int, differ: Condition, found: Counterexample, y: Sequence[Fraction]
    ) -> list[str]:
        values = dict(zip(network.output_names.names, map(float, y[count:])))
        found.details = {**found.details, "other_outputs": values}
        return [f"{name} is {show(y[k])} here, and {show(y[count + k])} in the other network"] * holds(
            differ, (), y
        )

    listed = []
    for k, name in enumerate(network.output_names.names):
        if tolerance is None:
            differ = network.conditions[name] ^ theirs[name]
        else:
            above, below = (at_least(tolerance, {k: sign, count + k: -sign}, strict=True) for sign in (1, -1))
            differ = above | below
        problem = Problem(both, subject.domain, subject.condition(subject.assumed) & differ, subject.float32)
        listed.append(Rule(f"they agree on {name}", problem, partial(explain, name, k, differ)))
    return listed


def _side_by_side(first: Graph, second: Graph, close: bool) -> Graph:
    build = Builder(first.input_size)
    embed = embed_twin if close else Builder.embed
    outputs = build.embed(first, build.input), embed(build, second, build.input[: second.input_size])
    original = None
    if first.original and second.original:
        original = partial(_run_both, first.original, second.original, second.input_size)
    return build.finish(*outputs, original=original)


def _run_both(
    first: Callable[[Array], Array], second: Callable[[Array], Array], size: int, points: Array
) -> Array:
    return np.concatenate([first(points), second(points[:, :size])], axis=1)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    subject = subject_of(context)
    subject.example(argument)
    parts = judge_rules(context, rules(context, claim), argument["rules"])
    within = f" to within {show(exact(claim.options['tolerance']))}" if "tolerance" in claim.options else ""
    return subject.qualified(
        joined(parts, f"the networks agree{within} {subject.scope()}", "the networks differ")
    )
