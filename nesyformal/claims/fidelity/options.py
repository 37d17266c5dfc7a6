"""The options of a fidelity claim, and the result that it gives."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import Result
from nesyformal.tensor.evaluate import evaluate, node_values
from nesyformal.tensor.graph import Graph, Linear, entries
from nesyformal.theory import Claim

READINGS = ("values", "logits", "thresholded")
BOUNDED = ("Sigmoid", "Softmax")


@dataclass
class Measured(Result):
    """A result with certified bounds on the quantity that was measured."""

    lower: Fraction = Fraction(0)
    upper: Fraction = Fraction(1)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"lower": str(self.lower), "upper": str(self.upper)}


def fidelity_result(target: Fraction, lower: Fraction, upper: Fraction, doubt: str) -> Measured:
    if lower == upper:
        amount = str(lower) if lower.denominator < 10**6 else f"about {float(lower):.7g}"
    else:
        amount = f"between {floor(lower * 10**7) / 10**7:.7g} and {ceil(upper * 10**7) / 10**7:.7g}"
    reason, exactly = f"the fidelity is {amount}", lower if lower == upper else None
    if lower >= target:
        return Measured("proved", reason, value=exactly, lower=lower, upper=upper)
    if upper < target:
        return Measured(
            "refuted", f"{reason}, below {float(target):g}", value=exactly, lower=lower, upper=upper
        )
    return Measured("unknown", f"{reason}; {doubt}", lower=lower, upper=upper)


def unit_option(claim: Claim, key: str, default: Fraction = Fraction(0)) -> Fraction:
    value = exact(claim.options.get(key, default))
    if not 0 <= value <= 1:
        raise InputError(f"{key} is {claim.options[key]}", "give a number from 0 to 1")
    return value


def graded_outputs(network: FeedForward, claim: Claim) -> list[int]:
    """The outputs that stand for a probability or a degree. The others are true or false by their thresholds."""
    reading = claim.options.get("outputs")
    if reading is not None and reading not in READINGS:
        raise InputError(f"outputs is {reading!r}", suggest(str(reading), READINGS))
    visible = [k for k, name in enumerate(network.output_names.names) if name in network.conditions]
    if reading is None:
        return [k for k in visible if final_op(network, k) in BOUNDED]
    return [] if reading == "thresholded" else visible


def final_op(network: FeedForward, output: int) -> str:
    return network.graph.final_ops[output] if network.graph.final_ops else ""


def output_groups(network: FeedForward, claim: Claim) -> list[list[int]]:
    """Sets of outputs of which exactly one is drawn. By default, those of a softmax."""
    graded, listed = graded_outputs(network, claim), claim.options.get("groups")
    if listed is None:
        groups = [softmax] if (softmax := [k for k in graded if final_op(network, k) == "Softmax"]) else []
    elif isinstance(listed, list | tuple) and all(isinstance(group, list | tuple | str) for group in listed):
        named = ([group] if isinstance(group, str) else group for group in listed)
        groups = [[k for name in group for k in network.output_names.find(name)] for group in named]
    else:
        raise InputError("groups is not a list of lists of outputs", 'write groups = [["cat", "dog"]]')
    members = [k for group in groups for k in group]
    if len(set(members)) < len(members) or not set(members) <= set(graded):
        raise InputError(
            "the groups overlap, or hold a thresholded output", 'list each once, and set outputs = "values"'
        )
    for group in groups:
        if claim.options.get("outputs") == "logits" or not _sums_to_one(network, group):
            cause = "the outputs of a group do not sum to 1"
            raise InputError(cause, "end the model with a softmax, and list the outputs of each in `groups`")
    return groups


def _sums_to_one(network: FeedForward, group: list[int]) -> bool:
    """A softmax must be whole, since the rest of it may take all the mass on inputs that no trial meets.

    Any other group is the theory's own assumption, and trials only catch a mistake in it.
    """
    graph = network.graph
    if not any(final_op(network, k) == "Softmax" for k in group):
        trials = np.sin(np.arange(16 * graph.input_size)).reshape(16, -1) * np.logspace(-4, 1, 16)[:, None]
        return not (abs(evaluate(graph, trials)[:, group].sum(1) - 1) > 1e-9).any()
    if not all(final_op(network, k) == "Softmax" for k in group):
        return False
    places = sorted(_origin(graph, *graph.outputs[k]) for k in group)
    node, row = places[0][0], places[0][1] // len(group)
    # The node holds softmaxes of one size, one after another, so its sum says how many.
    values = node_values(graph, np.zeros((1, graph.input_size)))[node]
    fits = abs(values.sum() * len(group) - values.size) < 0.5
    return fits and places == [(node, row * len(group) + k) for k in range(len(group))]


def _origin(graph: Graph, index: int, element: int) -> tuple[int, int]:
    """Where a softmax's output was computed, before layers that only join or move values."""
    if isinstance(node := graph.nodes[index], Linear):
        for source, (rows, columns, _) in zip(node.sources, map(entries, node.matrices)):
            for column in columns[rows == element].tolist():
                return _origin(graph, source, column)
    return index, element
