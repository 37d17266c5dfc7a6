"""When a trained network's atoms are true: thresholds on outputs, and comparisons that users define."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.networks.feedforward_inputs import MAX_MAGNITUDE, Names, show
from nesyformal.tensor.conditions import Comparison, Condition, Ranking, all_of, at_least
from nesyformal.tensor.enclosure import output_bounds
from nesyformal.tensor.graph import AFFINE, Graph
from nesyformal.tensor.layers import is_softmax
from nesyformal.tensor.rounding import Rounding

_TRUTHS = {"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal", "And", "Or", "Xor", "Not"}
# The values that an operation approaches but never reaches.
_OPEN_RANGES = {
    "Sigmoid": (0, 1),
    "Softmax": (0, 1),
    "Tanh": (-1, 1),
    "LogSoftmax": (-math.inf, 0),
    "Exp": (0, math.inf),
    "Softplus": (0, math.inf),
}
_CLOSED_RANGES = {"Relu": (0, math.inf), "Abs": (0, math.inf), "Sign": (-1, 1), "HardSigmoid": (0, 1)}
_CLOSED_RANGES |= dict.fromkeys(_TRUTHS, (0, 1))
_WIDE = 1e12  # inputs this large show the range of a final clip or selection

_ORDER = re.compile(r"(<=|>=|==|!=|[<>=≤≥≠])")
_TERM = re.compile(
    r"\s*(?P<sign>[-+−]?)\s*(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?:\s*/\s*\d+)?)?"
    r'\s*(?P<times>\*?)\s*(?P<name>"[^"]*"|[^\W\d][\w.\']*(?:\[\d+\]|\([\w,]*\))?)?\s*'
)


def output_conditions(
    graph: Graph, names: Names, threshold: Any, real: set[int], first: int = 0
) -> dict[str, Condition]:
    """`threshold` is a number, a table by output, None for the defaults, or "argmax".

    In the conditions, the outputs are numbered from `first`.
    """
    boolean = [k for k in range(graph.output_size) if k not in real]
    if isinstance(threshold, str) and threshold == "argmax":
        if len(boolean) < 2:
            raise InputError("argmax of one output is always true", "give a number as the threshold")
        kind = Ranking if is_softmax(graph.nodes, [graph.outputs[k] for k in boolean]) else Comparison
        return {
            names.names[k]: all_of(
                at_least(0, {first + k: 1, first + j: -1}, strict=j < k, kind=kind) for j in boolean if j != k
            )
            for k in boolean
        }
    given = names.by_place(threshold) if isinstance(threshold, Mapping) else dict.fromkeys(boolean, threshold)
    ranges = _Ranges(graph)
    return {
        names.names[k]: at_least(ranges.threshold(k, names.names[k], given.get(k)), {first + k: 1})
        for k in boolean
    }


class _Ranges:
    def __init__(self, graph: Graph):
        self.graph = graph
        self.ops = graph.final_ops or ("",) * graph.output_size
        self.ends = None
        if not set(self.ops) <= {*AFFINE, *_OPEN_RANGES, *_TRUTHS}:
            wide = np.full((1, graph.input_size), _WIDE)
            self.ends = [end[0] for end in output_bounds(graph, -wide, wide, float32=False, linear=False)]
            self.grains = Rounding(graph, float32=False).grains

    def threshold(self, k: int, name: str, given: Any) -> Fraction:
        op = self.ops[k]
        if given is None and (given := self._default(k)) is None:
            cause = (
                f"the output {name!r} comes from {op or 'an unknown layer'}, so it has no default threshold"
            )
            raise InputError(cause, "set `threshold`, or list it in `real_outputs`")
        value = exact(given)
        least, most = _OPEN_RANGES.get(op) or _CLOSED_RANGES.get(op) or (-MAX_MAGNITUDE, MAX_MAGNITUDE)
        if op == "Softmax" and not self.graph.nodes[self.graph.outputs[k][0]].sources:
            raise InputError(f"{name!r} is a softmax over one value, which is always 1", "use a sigmoid")
        if self.ends and op not in {*AFFINE, *_OPEN_RANGES, *_CLOSED_RANGES}:
            low, high = (round(float(end[k]), 9) + 0 for end in self.ends)
            if low < high:  # a model whose weights make it constant is no mistake in the threshold
                least, most = low, high
        if value <= least or value > most or (value == most and op in _OPEN_RANGES):
            cause = f"with the threshold {show(value)}, {name!r} is always {str(value <= least).lower()}"
            raise InputError(f"{cause}, as it comes from {op}", f"choose one between {least:g} and {most:g}")
        return value

    def _default(self, k: int) -> float | None:
        op = self.ops[k]
        if op in AFFINE or op == "Tanh":
            return 0
        if op in _TRUTHS or op in ("Sigmoid", "Softmax"):
            return 0.5
        node, at = self.graph.outputs[k]
        grain = self.grains[node] if self.ends else None
        if (
            self.ends
            and grain is not None
            and grain[at] >= 1
            and self.ends[0][k] >= 0
            and self.ends[1][k] <= 1
        ):
            return 0.5
        return 0 if op in ("Add", "Sub", "Sum") else None


def comparison(text: Any, inputs: Names, outputs: Names) -> Condition:
    """Such as `speed > 30`, `0 <= 2*a - b < 1` or `label == 3`."""
    parts = _ORDER.split(text) if isinstance(text, str) else []
    if len(parts) < 3:
        raise InputError(f"{text!r} is not a comparison", 'write one in quotes, such as "speed > 30"')
    links = []
    for left, order, right in zip(parts[::2], parts[1::2], parts[2::2]):
        weights: dict[str, dict[int, Fraction]] = {"input": {}, "output": {}}
        bound = -_add_terms(left, 1, weights, inputs, outputs) - _add_terms(
            right, -1, weights, inputs, outputs
        )
        reaches, exceeds = (
            at_least(bound, weights["output"], weights["input"], strict) for strict in (False, True)
        )
        equal = reaches & ~exceeds
        meanings = {
            ">= ≥": reaches,
            ">": exceeds,
            "<= ≤": ~exceeds,
            "<": ~reaches,
            "== =": equal,
            "!= ≠": ~equal,
        }
        links += [meaning for spellings, meaning in meanings.items() if order in spellings.split()]
    return all_of(links)


def _add_terms(text: str, side: int, weights: dict[str, dict[int, Fraction]], *kinds: Names) -> Fraction:
    """Adds a sum's variables to `weights`, and returns its constant."""
    constant, position = Fraction(0), 0
    while position < len(text) or not position:
        term = _TERM.match(text, position)
        assert term
        number, name = term["number"], term["name"]
        if (
            not (number or name)
            or (position and not term["sign"])
            or (term["times"] and not (number and name))
        ):
            raise InputError(
                f"{text.strip()!r} is not a linear sum", "write terms such as 2*speed - limit + 0.5"
            )
        value = exact(number or 1) * (side if term["sign"] in "+" else -side)
        if value and not Fraction(1, MAX_MAGNITUDE**2) < abs(value) < MAX_MAGNITUDE**2:
            raise InputError(f"the number {number[:20]} is beyond float32", "scale the comparison")
        if name is None:
            constant += value
        elif owner := next((names for names in kinds if name.strip('"') in names.places), None):
            for k in owner.places[name.strip('"')]:  # the name of a family stands for the sum of its members
                weights[owner.what][k] = weights[owner.what].get(k, 0) + value
        else:
            known = [known for names in kinds for known in names.places]
            raise InputError(f"{name!r} is neither an input nor an output", suggest(name, known))
        position = term.end()
    return constant
