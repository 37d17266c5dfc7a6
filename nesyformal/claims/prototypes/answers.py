"""The probabilities of a ground query's roots: by running the user's networks, and as one tensor graph."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from nesyformal.clock import check_time
from nesyformal.errors import InputError
from nesyformal.probabilistic.subject import ProgramSubject
from nesyformal.probabilistic.terms import Call, Decoded, Input, Value
from nesyformal.probabilistic.unfolding import Level, Unfolding
from nesyformal.tensor.builder import Builder, Tensor
from nesyformal.tensor.evaluate import evaluate
from nesyformal.tensor.graph import Array, Graph

_ROUNDING = 1e-4
_ROWS_AT_ONCE = 256


def run(graph: Graph, rows: Array) -> Array:
    """By the user's own model, where the graph came from one."""
    parts = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        check_time("the networks were running")
        part = rows[start : start + _ROWS_AT_ONCE].astype(np.float32)
        parts.append(graph.original(part) if graph.original else evaluate(graph, part))
    return np.concatenate(parts)


def root_probabilities(
    subject: ProgramSubject,
    unfolding: Unfolding,
    inputs: Mapping[str, Array],
    batch: int,
    exact: bool = False,
) -> Array:
    """(batch, roots), from (batch, size) inputs. The networks' outputs are combined in float64, or as fractions."""

    @cache
    def computed(value: Value) -> Array:
        if isinstance(value, Input):
            return inputs[value.name]
        if isinstance(value, Decoded):
            generator = subject.generators[value.network]
            return run(generator.decoder, generator.prototypes[value.index][None]).repeat(batch, 0)
        if isinstance(value, Call):
            rows = np.concatenate([computed(part) for part in value.inputs], axis=1)
            return run(_fitting(subject, value, rows.shape[1]), rows)
        return np.full((batch, 1), _number(value))

    number: Callable[[Any], Any] = np.frompyfunc(Fraction, 1, 1) if exact else np.float64
    masses = [number(np.ones(batch))]
    for level in unfolding.levels:
        if level.call is None:
            chances = [*map(number, subject.chances(level.choice))]
        else:
            heads = computed(level.call)
            if not (heads.min() >= 0 and heads.sum(axis=1).max() <= 1 + _ROUNDING):
                cause = f"the outputs of the network {level.call.network!r} are not probabilities"
                raise InputError(cause, "end it with a softmax, or with a sigmoid for a neural fact")
            columns = number(heads.T)
            total = columns.sum(axis=0)
            whole = total if _is_complete(subject, level) else np.maximum(total, 1)
            chances = [*(columns / whole), 1 - total / whole]
        masses = level.advance(masses, chances)
    return np.stack([total + number(np.zeros(batch)) for total in unfolding.totals(masses)], axis=1)


def root_graph(subject: ProgramSubject, unfolding: Unfolding, sizes: Mapping[str, int]) -> Graph:
    """From the inputs, joined in the order of `sizes`. Only the networks round: the program's part is exact."""
    build = Builder(sum(sizes.values()))
    starts = accumulate(sizes.values(), initial=0)
    spans = {name: slice(start, start + size) for (name, size), start in zip(sizes.items(), starts)}

    @cache
    def computed(value: Value) -> Tensor:
        if isinstance(value, Input):
            return build.input[spans[value.name]]
        if isinstance(value, Decoded):
            generator = subject.generators[value.network]
            return build.embed(generator.decoder, build.constant(generator.prototypes[value.index]))
        if isinstance(value, Call):
            joined = build.concat([computed(part) for part in value.inputs], 0)
            return build.embed(_fitting(subject, value, joined.index.size), joined)
        return build.constant(np.array([_number(value)], np.float32))

    masses = build.constant(np.ones(1))
    for level in unfolding.levels:
        if level.call is None:
            chances = np.array([float(chance) for chance in subject.chances(level.choice)])
            shares = build.combine((masses[:, None], chances), approximate=True)
        else:
            heads = computed(level.call)
            if not _is_complete(subject, level):
                none = build.combine((build.total(heads[None], rounded=False), -1), (np.ones(1), 1))
                heads = build.concat([heads, none], 0)
            first = level is unfolding.levels[0]
            shares = heads[None] if first else build.multiply(masses[:, None], heads[None], relative=0.0)
        targets = np.array(level.steps)[:, : shares.shape[1]].ravel()
        masses = _sums(build, shares, [np.flatnonzero(targets == state) for state in range(level.width)])
    roots = _sums(build, masses, [np.flatnonzero(column) for column in zip(*unfolding.truths)])

    def original(points: Array) -> Array:
        parts = {name: points[:, span] for name, span in spans.items()}
        return root_probabilities(subject, unfolding, parts, len(points))

    return build.finish(roots, original=original)


def _sums(build: Builder, tensor: Tensor, groups: list[Array]) -> Tensor:
    taken = np.full((len(groups), max(1, *map(len, groups))), -1)
    for row, group in zip(taken, groups):
        row[: len(group)] = group
    return build.weigh(tensor, taken, 1.0, rounded=False)


def _is_complete(subject: ProgramSubject, level: Level) -> bool:
    """Whether the network ends in a softmax over all its values, so that it always chooses one."""
    assert level.call
    graph = subject.graph(level.call.network)
    if graph.output_size < 2 or set(graph.final_ops) != {"Softmax"}:
        return False
    # Part of a wider softmax, or two joined, is no complete choice.
    node = graph.outputs[0][0]
    if sorted(graph.outputs) != [(node, at) for at in range(graph.nodes[node].size)]:
        return False
    return bool(abs(evaluate(graph, np.ones((1, graph.input_size))).sum() - 1) < _ROUNDING)


def _fitting(subject: ProgramSubject, call: Call, size: int) -> Graph:
    graph = subject.graph(call.network)
    if graph.input_size != size:
        cause = f"the network {call.network!r} takes {graph.input_size} numbers, and is given {size}"
        raise InputError(cause, "give `data` one row of that size for each example")
    return graph


def _number(value: Value) -> float:
    if not isinstance(value, int | float):
        raise InputError(f"a network is given {value!r}", "put an array for it in `data`")
    return value
