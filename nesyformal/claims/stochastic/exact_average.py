"""The time average of an explicit chain in exact arithmetic, one strongly connected component at a time."""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy
from flint import fmpq, fmpq_mat

from nesyformal.claims.stochastic.chain import Array, Chain, grouped
from nesyformal.claims.stochastic.initial import mass_by
from nesyformal.clock import check_time

MAX_UNKNOWNS = 512  # of one linear system; the answer's length grows in proportion
_MAX_TRANSITIONS = 1_500_000
_MAX_BITS = 200_000  # of a determinant


class NotExact(Exception):
    """A probability is irrational, or the fractions would be too long."""


def exact_average(chain: Chain, good: Array, mass: Array, denominator: int) -> Fraction:
    row_of = chain.rows[1]
    classes, sizes = numpy.unique(chain.component[chain.recurrent], return_counts=True)
    good_states = numpy.bincount(chain.component, good * chain.recurrent)[classes]
    gains = {number: fmpq(int(count > 0)) for number, count in zip(classes.tolist(), good_states.tolist())}
    mixed = chain.fate < 0
    wanted = numpy.unique(chain.fate[mass > 0])
    uneven = classes[(good_states > 0) & (good_states < sizes)]
    if wanted[0] >= 0:
        uneven, mixed = numpy.intersect1d(uneven, wanted), numpy.zeros_like(mixed)
    elif not len(uneven) and len(set(gains.values())) == 1:
        return Fraction(int(good_states[0] > 0))

    inside = numpy.isin(chain.component, uneven)
    examples = chain.rows[0][numpy.unique(row_of[inside | mixed])]
    fanout = numpy.bitwise_count(chain.free[examples]).astype(numpy.int64)
    if (
        len(examples) * len(chain.members) if chain.network.asynchronous else (1 << fanout).sum()
    ) > _MAX_TRANSITIONS:
        raise NotExact
    blocks = [
        (number, sorted(set(rows.tolist())))
        for number, rows in grouped(chain.component[inside | mixed], row_of[inside | mixed])
    ]
    if any(len(rows) > MAX_UNKNOWNS for _, rows in blocks):
        raise NotExact

    steps = _Steps(chain)
    is_good, fates, rows_of = good.tolist(), chain.fate.tolist(), row_of.tolist()
    values: dict[int, Any] = {}  # of the rows that have several fates
    for number, rows in blocks:
        check_time("solving for the limiting distribution")
        recurs = number in gains
        place = {row: k for k, row in enumerate(row for row in rows if recurs or row not in values)}
        matrix, known = [[fmpq(int(i == j)) for j in place] for i in place], [fmpq(0)] * len(place)
        for row, k in place.items():
            for state, chance in steps.following(row):
                if rows_of[state] in place:
                    matrix[k][place[rows_of[state]]] -= chance
                    known[k] += chance if recurs and is_good[state] else 0
                else:
                    known[k] += chance * (
                        gains[fates[state]] if fates[state] >= 0 else values[rows_of[state]]
                    )
            if recurs:  # gain + h = reward + Ph, with the gain in the place of the first h, which is 0
                matrix[k][0] = fmpq(1)
        solution = _solved(matrix, known)
        if recurs:
            gains[number] = solution[0]
        else:
            values.update(zip(place, solution))

    total = sum(
        (gains[fate] * share for fate, share in mass_by(chain.fate[~mixed], mass[~mixed]).items()), fmpq(0)
    )
    total += sum(values[row] * share for row, share in mass_by(row_of[mixed], mass[mixed]).items())
    return Fraction(int(total.p), int(total.q) * denominator)


def _solved(matrix: list[list[Any]], known: list[Any]) -> list[Any]:
    if (
        sum(max(entry.height_bits() for entry in (*row, value)) for row, value in zip(matrix, known))
        > _MAX_BITS
    ):
        raise NotExact
    if len(known) < 2:
        return [value / row[0] for row, value in zip(matrix, known)]
    return fmpq_mat(matrix).solve(fmpq_mat(len(known), 1, known)).entries()  # type: ignore[no-any-return]


class _Steps:
    def __init__(self, chain: Chain):
        self.chain = chain
        self._chance = cache(self._exact_chance)

    def _exact_chance(self, k: int, level: int) -> Any:
        chain = self.chain
        chance = chain.network.chance(chain.members[k], int(chain.totals[k][level]))
        if chance is None:
            raise NotExact
        return fmpq(chance.numerator, chance.denominator)

    def following(self, row: int) -> list[tuple[int, Any]]:
        """Successors with their probabilities, which may repeat."""
        chain = self.chain
        state = int(chain.rows[0][row])
        certain, free = int(chain.certain[state]), int(chain.free[state])
        count = len(chain.members)
        chances = {k: self._chance(k, int(chain.levels[k][state])) for k in range(count) if free >> k & 1}
        if chain.network.asynchronous:
            share, forced = fmpq(1, count), (state ^ certain) & ~free
            steps = [(state ^ 1 << k, share) for k in range(count) if forced >> k & 1]
            steps += [(state ^ 1 << k, share * (1 - p if state >> k & 1 else p)) for k, p in chances.items()]
            return [*steps, (state, 1 - sum((chance for _, chance in steps), fmpq(0)))]
        steps = [(certain, fmpq(1))]
        for k, firing in chances.items():
            resting = 1 - firing
            steps = [(low, p * resting) for low, p in steps] + [
                (low | 1 << k, p * firing) for low, p in steps
            ]
        return steps
