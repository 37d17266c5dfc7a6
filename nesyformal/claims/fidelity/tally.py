"""Adds up the masses of a partition of the input domain.

The argument holds the compiled circuit, and a code for each cell, level by level from the domain's boxes: an
input to split it on, `BOUND` to bound it whole, or `LIST` to weigh each of its points.
"""

import base64
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from typing import Any

import numpy as np

from nesyformal.claims.fidelity.cells import Cells
from nesyformal.claims.fidelity.scales import ADMITTED, BAD, Masses, Scales
from nesyformal.clock import check_time
from nesyformal.compilation.checking import confirmed
from nesyformal.compilation.exact import most_probable
from nesyformal.compilation.flat import FlatCircuit
from nesyformal.context import Context
from nesyformal.errors import InvalidArgument, confirm
from nesyformal.results import MAX_REASONS_SHOWN, Counterexample
from nesyformal.tensor.evaluate import Irrational, evaluate_exactly
from nesyformal.tensor.graph import Array
from nesyformal.tensor.problem import Point

BOUND, LIST = -1, -2
MAX_CELLS = 2**26
# Points that bounds leave open are evaluated in fractions, if there are few enough of them.
_MOST_POINTS, _MOST_EDGES, _MOST_WEIGHTS, _MOST_BITS = 4096, 500_000, 2_000_000, 4000


@dataclass
class Tally:
    """Certified bounds, and `plain`: the three masses themselves, where plain evaluation gives them."""

    flat: FlatCircuit
    good: Fraction
    bad: Fraction
    admitted: Fraction
    plain: tuple[Fraction, ...] | None
    listed: bool  # nothing is left but rounding
    witness: Any  # an input with a non-model that only plain evaluation shows, if there is one


def encode(levels: list[Array]) -> str:
    return base64.b64encode(zlib.compress(np.concatenate(levels).astype("<i4").tobytes())).decode()


def tally(context: Context, scales: Scales, argument: Mapping[str, Any]) -> Tally:
    flat = confirmed(context, argument["circuit"], scales.roots, scales.variables)
    # The two weights of an output in a group sum to more than 1, so `y | ~y` would add mass.
    drawn = sum(1 << k for k, atom in enumerate(scales.atoms) if atom in scales.output_of)
    confirm(not flat.scopes()[flat.roots[ADMITTED]] & drawn, "the admitted inputs mention an output")
    sums, closed = [Fraction(0)] * 3, [Fraction(0)] * 3
    doubtful: list[Cells] = []
    doubts, listed = 0, True
    for cells, points in _leaves(scales, argument["cells"], scales.batch_size(flat)):
        check_time("adding up the fidelity")
        masses, _ = scales.weigh(flat, cells, points)
        is_open = (
            masses.good + masses.bad != masses.admitted if scales.exact else np.ones(len(cells.box), bool)
        )
        sums = [total + part for total, part in zip(sums, _totals(masses, scales.exact))]
        closed = [
            total + part for total, part in zip(closed, _totals(Masses(*(m[~is_open] for m in masses)), True))
        ]
        listed &= not (cells.start < cells.stop)[is_open].any()
        doubts += int(is_open.sum())
        if listed and doubts <= _MOST_POINTS:
            doubtful.append(cells.take(is_open))
    plain = witness = None
    if listed and doubts <= _MOST_POINTS and doubts * flat.edges <= _MOST_EDGES:
        plain, witness = _plain(scales, flat, doubtful, closed, doubts) or (None, None)
    good, bad, admitted = plain if plain and not scales.problem.float32 else sums
    return Tally(flat, good, bad, admitted, plain, listed, witness)


def _leaves(scales: Scales, text: str, size: int) -> Iterator[tuple[Cells, bool]]:
    try:
        codes = np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(text), 4 * MAX_CELLS), "<i4")
    except (ValueError, zlib.error):
        raise InvalidArgument("the partition is damaged") from None
    confirm(((codes >= LIST) & (codes < scales.layout.inputs)).all(), "a cell has an unknown code")
    level = scales.space.whole()
    while count := len(level.box):
        here, codes = codes[:count], codes[count:]
        confirm(len(here) == count, "the partition does not cover the domain")
        yield from ((cells, False) for cells in level.take(here == BOUND).chunks(size))
        yield from ((cells, True) for cells in scales.space.points(level.take(here == LIST), size))
        level = scales.space.split(level.take(here >= 0), here[here >= 0])


def _totals(masses: Masses, exact: bool) -> Iterator[Fraction]:
    for part, outward in zip(masses, (-1, -1, 1)):
        if exact:
            values, counts = np.unique(part, return_counts=True)
            yield sum(
                (Fraction(value) * n for value, n in zip(values.tolist(), counts.tolist())), Fraction(0)
            )
        else:
            yield Fraction(part.sum()) * (1 + Fraction(outward * (len(part) + 2), 2**52))


def _plain(
    scales: Scales, flat: FlatCircuit, doubtful: list[Cells], closed: list[Fraction], doubts: int
) -> tuple[tuple[Fraction, ...], Any] | None:
    """In float32 this is one run of the user's own model, and in exact arithmetic it needs rational outputs."""
    problem, totals, witness = scales.problem, closed, None
    weights = sum(
        node.size * problem.graph.nodes[k].size for node in problem.graph.nodes for k in node.sources
    )
    if doubts and (scales.logits or doubts * weights > _MOST_WEIGHTS * (1000 if problem.float32 else 1)):
        return None
    for cells in doubtful:
        for row, halvings in enumerate(cells.halvings.tolist()):
            point = corner(scales, cells, row)
            try:
                outputs = problem.run(point) if problem.float32 else evaluate_exactly(problem.graph, point)
            except Irrational:
                return None
            if outputs is None:
                return None
            values = flat.evaluate([weight for pair in scales.weights_at(point, outputs) for weight in pair])
            totals = [total + Fraction(values[root], 2**halvings) for total, root in zip(totals, flat.roots)]
            if witness is None and values[flat.roots[BAD]]:
                witness = int(cells.box[row]), point
            if totals[0].denominator.bit_length() > _MOST_BITS:
                return None
    return tuple(totals), witness


def corner(scales: Scales, cells: Cells, row: int) -> Point:
    box = scales.problem.domain.boxes[cells.box[row]]
    shares = cells.start[row].tolist()
    return [
        low + (high - low) * Fraction(share) if share else low
        for low, high, share in zip(box.lower, box.upper, shares)
    ]


def replayed(scales: Scales, flat: FlatCircuit, witness: Any) -> Counterexample:
    """An input, with the likeliest state there that is no model."""
    subject, problem = scales.subject, scales.problem
    box, point = witness[0], [Fraction(x) for x in witness[1]]
    confirm(
        box in range(len(problem.domain.boxes)) and problem.domain.contains(box, point),
        "the input is out of range",
    )
    outputs = subject.outputs(problem, point)
    weights = scales.weights_at(point, outputs)
    values = flat.evaluate([weight for pair in weights for weight in pair])
    good, bad, _ = (values[root] for root in flat.roots)
    confirm(bad > 0, "the counterexample breaks nothing")
    found = subject.counterexample(box, [*point, *[Fraction(0)] * len(subject.free)], outputs)
    drawn = {
        a: truth
        for a, truth in zip(scales.atoms, most_probable(flat, weights, BAD)[0])
        if a in scales.output_of
    }
    found.states = [
        {**found.states[0], **{n: int(drawn[a]) for n, a in subject.atom_of.items() if a in drawn}}
    ]
    for free in product((False, True), repeat=len(scales.free)):
        found.interpretation = {**(found.interpretation or {}), **drawn, **dict(zip(scales.free, free))}
        if broken := list(islice(scales.knowledge.broken(found.interpretation), MAX_REASONS_SHOWN)):
            found.broken = broken
            break
    confirm(found.broken, "the counterexample is a model")
    if drawn:
        found.details = {**found.details, "probability_of_a_model": float(good / (good + bad))}
    return found
