"""Chooses what to split: first the atoms that say what a violation looks like, then inputs or neurons."""

import numpy as np

from nesyformal.engines.bounds.multipliers import Tuned
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.graph import Array, Linear, Unary
from nesyformal.tensor.layout import Layout
from nesyformal.tensor.subproblems import Batch

NOTHING = -1
_FINEST = 2.0**-44  # of an input's size: narrower ranges are not split
_UNDER_DISCOUNT = 0.6  # of what the line under a relu may lose, when inputs are Boolean
_LISTABLE = (
    20  # Boolean inputs: splitting only these then costs seconds at worst, which neurons could multiply
)
_NEURON_LEAD = {False: 4, True: 1}  # how many times more than any input a neuron must lose, by `many_inputs`


def relevance(layout: Layout, truth: Array) -> Array:
    """(batch, slots): how much deciding each would do for the condition; short clauses count most."""
    gates = layout.gates
    values = gates.evaluate(truth)
    flow = np.zeros(values.shape, dtype=np.float32)
    flow[gates.root] = values[gates.root] == 0
    cases, signs = gates.cases
    holding = truth[:, cases].T * signs > 0
    for level in reversed(gates.levels):
        flow[cases] *= holding | ~holding.any(axis=0)  # once one case is taken up, the others do not matter
        if level is gates.levels[0]:  # the bounds already count these clauses in
            for family in layout.clauses:
                flow[family.slots] *= np.where(truth[:, family.slots].T < 0, 1e-7, 1)
        undecided = (values[level.children] == 0).astype(np.float32)
        share = flow[level.gates] / np.maximum(level.reduce(np.add, undecided), 1) ** 2
        passed = undecided * np.maximum(share, 1e-30 * (share > 0))[level.owners]
        for child, row in zip(level.children.tolist(), passed):
            flow[child] += row
    return flow.T


def slack_by_position(layout: Layout, enclosure: Enclosure, rows: Array, trace: dict[int, Array]) -> Array:
    """What the bound loses at each nonlinear node, charged to the position of its argument."""
    lost = np.zeros((len(rows), layout.size))
    for index, coefficients in trace.items():
        node = layout.graph.nodes[index]
        if isinstance(node, Linear):
            continue
        if isinstance(node, Unary):
            line = enclosure.lines[index]
            lower, upper = enclosure.ranges[node.sources[0]]
            if node.function == "relu":
                gap = line.high_offset * ((lower < 0) & (upper > 0))
            elif node.function == "step":
                gap = enclosure.ranges[index][1] - enclosure.ranges[index][0]
            else:
                gap = line.apart((lower, upper))
        else:
            gap = enclosure.tangent(index)[2]
        for source in node.sources[: 1 if isinstance(node, Unary) else 2]:
            lost[:, layout.spans[source]] += np.abs(coefficients) * gap[rows]
    return np.nan_to_num(lost, posinf=0, neginf=0)


def blame_inputs(layout: Layout, enclosure: Enclosure, rows: Array, lost: Array, widths: Array) -> Array:
    """Shares each loss among the inputs, by how much each widens the range at which it arose."""
    blame = lost[:, : layout.inputs].copy()
    place = np.full(len(enclosure.defined), -1)
    place[rows] = np.arange(len(rows))
    pending: dict[int, Array] = {}
    for index, span in layout.spans.items():
        if index and lost[:, span].any():
            if (forms := enclosure.forms.get(index)) is None:
                pending[index] = lost[:, span]
                continue
            # The first half of the rows, the lower lines, is sorted by box.
            (kept,) = np.nonzero(place[forms.boxes[: len(forms.boxes) // 2]] >= 0)
            owners = place[forms.boxes[kept]]
            reach = np.abs(forms.weights[kept]) + np.abs(forms.weights[kept + len(forms.boxes) // 2])
            reach *= widths.take(owners, 0)
            loss = lost[owners, span.start + forms.elements[kept]]
            reach *= (loss / (reach @ np.ones(layout.inputs) + 1e-300))[:, None]
            (starts,) = np.nonzero(np.diff(owners, prepend=-1))
            blame[owners[starts]] += np.add.reduceat(reach, starts) if len(starts) else 0
    while pending and (index := max(pending)):  # no lines were needed here, so follow the intervals
        node, loss = layout.graph.nodes[index], pending.pop(index)
        passed = [loss] * len(node.sources)
        if isinstance(node, Linear):
            spans = [(enclosure.ranges[s][1] - enclosure.ranges[s][0])[rows] for s in node.sources]
            sizes = [abs(weights) for weights in node.matrices]
            loss = loss / sum((span @ size.T for span, size in zip(spans, sizes)), 1e-300)
            passed = [(loss @ size) * span for span, size in zip(spans, sizes)]
        for source, part in zip(node.sources, passed):
            pending[source] = pending.get(source, 0) + part
    return np.asarray(np.nan_to_num(blame + pending.get(0, 0), posinf=0))


def choose(
    layout: Layout, batch: Batch, enclosure: Enclosure, rows: Array, tuned: Tuned, many_inputs: bool
) -> Array:
    """A split for each of `rows`, or `NOTHING`."""
    lower, upper, truth, box = batch.take(rows)
    count, inputs = len(rows), layout.inputs
    widths = upper[:, :inputs] - lower[:, :inputs]
    whole = layout.upper[box] - layout.lower[box]
    divisible = widths > _FINEST * np.maximum(np.abs(lower[:, :inputs]), whole)
    lost = slack_by_position(layout, enclosure, rows, tuned.trace)
    boolean = (divisible & layout.two_valued).any(axis=1)
    if boolean.any():
        # At a corner, the line under a relu is often exact. The chord above it rarely is.
        falling = {index: np.minimum(coefficients, 0) for index, coefficients in tuned.trace.items()}
        by_chords = slack_by_position(layout, enclosure, rows, falling) * layout.rectified
        lost -= _UNDER_DISCOUNT * (lost - by_chords) * (boolean[:, None] & layout.rectified)

    blame = blame_inputs(layout, enclosure, rows, lost, widths)
    scores = blame + np.where(boolean, 0.1, 0.5)[:, None] * np.nan_to_num(np.abs(tuned.weights)) * widths
    scores = scores / (scores.max(axis=1, keepdims=True) + 1e-300) + 1e-6 * widths / (whole + 1e-300)
    at = layout.atom_positions
    matters, terms = np.split(relevance(layout, truth) * (truth == 0), [len(at)], axis=1)
    discrete = (at < inputs) & layout.two_valued[np.minimum(at, inputs - 1)]
    if discrete.any():
        logical = np.zeros((count, inputs))
        logical[:, at[discrete]] = matters[:, discrete]
        scores += logical / (logical.max(axis=1, keepdims=True) + 1e-5)
    choices = np.where(divisible.any(axis=1), (scores * divisible).argmax(axis=1), NOTHING)

    if not layout.two_valued.all():
        lost[:, :inputs] = 0
        for index in layout.steps:  # a step is split by its value
            argument = layout.spans[layout.graph.nodes[index].sources[0]]
            lost[:, layout.spans[index]] = lost[:, argument] * (lower < upper)[:, layout.spans[index]]
            lost[:, argument] = 0
        worthwhile = (
            lost.max(axis=1) > np.maximum(_NEURON_LEAD[many_inputs] * blame.max(axis=1), 1e-3 * -tuned.least)
        ) & ~boolean
        choices = np.where(worthwhile & (lost.max(axis=1) > 0), lost.argmax(axis=1), choices)
    if boolean.any() and layout.two_valued.sum() > _LISTABLE:
        # Splitting a neuron doubles the work and fixes no input, so it must close a fair share of the gap.
        by_chords[:, :inputs] = 0
        most = by_chords.max(axis=1)
        worthwhile = boolean & (2 * most**3 > np.abs(tuned.least) * blame.max(axis=1) ** 2)
        choices = np.where(worthwhile, by_chords.argmax(axis=1), choices)
    if len(layout.gates.terms) and layout.clauses:
        # One of several open terms must hold. Taking them in turn is linear; splitting their inputs is not.
        slots = np.concatenate([family.slots for family in layout.clauses])
        worth = np.concatenate([scores[:, family.inputs].max(axis=2) for family in layout.clauses], axis=1)
        worth *= terms[:, slots - len(at)] > 0
        choices = np.where(
            worth.max(axis=1) > 0.3 * scores.max(axis=1), layout.size + slots[worth.argmax(axis=1)], choices
        )
    if not discrete.all():
        matters = matters * ~discrete
        choices = np.where(matters.any(axis=1), layout.size + matters.argmax(axis=1), choices)
    cases, signs = layout.gates.cases
    if len(cases):  # taking them in turn is linear; splitting the atoms of all at once is not
        known = truth[:, cases] * signs.T
        choices = np.where(known.max(axis=1) == 0, layout.size + cases[known.argmax(axis=1)], choices)
    return choices
