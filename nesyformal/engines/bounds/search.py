"""The search: a stack of batches of subproblems, each narrowed, attacked, cut or split."""

from itertools import pairwise
from time import monotonic
from typing import NamedTuple

import numpy as np

from nesyformal.clock import check_time
from nesyformal.engines.bounds import programs
from nesyformal.engines.bounds.attack import Attack
from nesyformal.engines.bounds.branching import NOTHING, choose, slack_by_position
from nesyformal.engines.bounds.multipliers import AT_LOWER, AT_UPPER, Tuned, active_bounds, tune, worst_shares
from nesyformal.engines.bounds.record import Record
from nesyformal.engines.bounds.ties import Ties, rounding_noise
from nesyformal.engines.bounds.violations import Violations
from nesyformal.evidence.bounds import CUT, POINTS, SPARED
from nesyformal.tensor.enclosure import Enclosure
from nesyformal.tensor.graph import Array
from nesyformal.tensor.layout import layout_of
from nesyformal.tensor.points import doubtful_points, free_inputs
from nesyformal.tensor.problem import Problem, Region
from nesyformal.tensor.subproblems import Batch, batch_size, cut, narrow, roots, settle, split

_FEW_INPUTS = 8  # with more real inputs than this, splitting neurons is usually better
_LISTED = 7  # with this few open inputs, listing the points is faster than splitting
_STRIKES = 6  # generations whose bound is within rounding of closing, before it is called a tie


class Work(NamedTuple):
    """Subproblems, with what the search remembers of each."""

    lower: Array
    upper: Array
    truth: Array
    box: Array
    nodes: Array
    pins: Array
    factors: Array
    slopes: Array
    strikes: Array

    @property
    def batch(self) -> Batch:
        return Batch(self.lower, self.upper, self.truth, self.box)

    def take(self, rows: Array | slice) -> "Work":
        return Work(*(part[rows] for part in self))


class Search:
    """A box is finished once it is neither `waiting` nor on the `stack`."""

    def __init__(self, problem: Problem, wanted: int, every_box: bool, seed: int = 0):
        self.layout = layout = layout_of(problem)
        self.violations = Violations(layout, wanted, every_box)
        self.attack = Attack(layout, seed)
        self.record = Record(len(layout.lower))
        self.ties = Ties(layout)
        self.size = batch_size(layout)
        real = ((layout.lower < layout.upper) & ~layout.two_valued).sum(axis=1).max(initial=0)
        self.real, self.many_inputs = bool(real), bool(real > _FEW_INPUTS)
        self.rounds = 12 if self.many_inputs else 4 if real else 2
        self.strikes = _STRIKES + min(int(real), 40)
        self.waiting = np.arange(len(layout.lower))
        self.stack: list[Work] = []
        self.visited = 0
        self._next_attack = 1
        self._leads: list[tuple[Array, Array, Array]] = []  # boxes, points and scores to climb from

    @property
    def done(self) -> bool:
        return self.violations.enough or not (self.stack or len(self.waiting))

    @property
    def dropped(self) -> Array:
        """The boxes that need no more work, though they are not proved."""
        return self.ties.abandoned | (self.violations.broken & self.violations.every_box)

    def advance(self, seconds: float) -> None:
        """Work for about this long. Pauses do not change the course of the search."""
        pause = monotonic() + seconds
        with np.errstate(all="ignore"):
            while not self.done and monotonic() < pause:
                check_time("bounding the network")
                if not self.stack:
                    self._begin()
                elif self.visited >= self._next_attack:
                    self._next_attack = max(4 * self.size, 2 * self.visited)
                    self._climb()
                    if self.violations.unreplayed and self.visited > 4 * self.size:
                        self.violations.settle_for_unreplayed()
                else:
                    self._descend()

    def conclude(self) -> tuple[list[int], list[Region], str | None]:
        """The boxes that are proved, the regions of them that z3 cleared, and why ties leave others open."""
        self.violations.settle_for_unreplayed()
        if self.violations.found and not self.violations.every_box:
            return [], [], None
        finished = ~self.violations.broken
        finished[np.concatenate([self.waiting, *(work.box for work in self.stack)])] = False
        self.record.leaves(np.flatnonzero(self.ties.abandoned), SPARED)
        return self.ties.resolve(np.flatnonzero(finished).tolist(), self.violations)

    def _begin(self) -> None:
        boxes, self.waiting = np.split(self.waiting, [max(1, self.size // 8)])
        shape = len(boxes), self.layout.size
        notes = np.zeros(shape, np.int8), np.zeros(shape, np.float32), np.full(shape, -1, np.float32)
        self.stack = [Work(*roots(self.layout, boxes), boxes, *notes, np.zeros(len(boxes), np.int8))]
        self.visited, self._next_attack, self._leads = 0, 1, []
        self._sample(boxes, 2 * self.size)

    def _descend(self) -> None:
        while len(self.stack) > 1 and len(self.stack[-1].box) + len(self.stack[-2].box) <= self.size:
            self.stack[-2:] = [Work(*map(np.concatenate, zip(*self.stack[-2:])))]
        # The top of the stack stays there until it is done, so that a timeout finds it unfinished.
        parts = self._expand(self.stack[-1])
        pieces = -(-len(parts.box) // self.size)
        ends = np.linspace(0, len(parts.box), pieces + 1).astype(int).tolist()
        self.stack[-1:] = [parts.take(slice(start, stop)) for start, stop in pairwise(ends)]

    def _expand(self, work: Work) -> Work:
        """The parts of the subproblems that stay open, the most promising last."""
        layout = self.layout
        self.visited += len(work.box)
        work = work.take(~settle(layout, work.batch) & ~self.dropped[work.box])
        if not len(work.box):
            return work
        empty, enclosure = narrow(layout, work.batch)
        listed = ~empty & (free_inputs(layout, work.batch) <= _LISTED)
        if listed.any():
            self._list_points(work.take(listed))
        (rows,) = np.nonzero(~empty & ~listed)
        if not len(rows):
            return work.take(rows)

        start = work.factors[rows], work.slopes[rows]
        tuned = tune(layout, work.batch, enclosure, rows, work.pins[rows], start, self.rounds)
        balanced = (
            self._reweigh(work, enclosure, rows, tuned) if self.real else np.zeros(len(rows), dtype=bool)
        )
        closed = tuned.least > 0
        self.record.leaves(work.nodes[rows[closed]], CUT)
        self.record.hints(work.nodes[rows[closed]], tuned.factors[closed], tuned.slopes[closed])
        rows, tuned, balanced = rows[~closed], tuned.take(~closed), balanced[~closed]
        if not len(rows):
            return work.take(rows)

        choices = choose(layout, work.batch, enclosure, rows, tuned, self.many_inputs)
        strikes = work.strikes[rows]
        if self.real:
            near = tuned.factors.any(axis=1) & (
                -tuned.least <= rounding_noise(layout, enclosure, rows, tuned)
            )
            strikes = np.minimum(strikes + 1 + 4 * balanced, 100) * (near | balanced)
        work = work.take(rows)._replace(factors=tuned.factors.astype(np.float32), strikes=strikes)
        work = work._replace(slopes=tuned.slopes.astype(np.float32))
        promise = self._probe(work, tuned.weights)
        stuck = (choices == NOTHING) | ((strikes >= self.strikes) & (choices < layout.size))
        self._give_up(work.take(stuck), enclosure.defined[rows[stuck]])
        order = np.argsort(promise, kind="stable")
        order = order[~stuck[order]]
        return self._split(work.take(order), choices[order])

    def _reweigh(self, work: Work, enclosure: Enclosure, rows: Array, tuned: Tuned) -> Array:
        """Where the lines are not what keeps a row open, try the best factors. Returns where those tie."""
        layout, balanced = self.layout, np.zeros(len(rows), dtype=bool)
        (open_,) = np.nonzero(~(tuned.least > 0) & enclosure.defined[rows])
        active = np.logical_or(*active_bounds(layout, work.batch.take(rows[open_]), work.pins[rows[open_]]))
        lost = slack_by_position(layout, enclosure, rows, tuned.trace)[open_].sum(axis=1)
        worth = (active.sum(axis=(1, 2)) > 1) & (lost <= -tuned.least[open_])
        if not len(chosen := open_[worth]):
            return balanced
        solution = programs.solve(layout, work.batch, enclosure, rows[chosen], active[worth])
        # The bound scales with the factors, so they are brought to the size of those they compete with.
        sizes = [
            np.abs(factors).sum(axis=1, keepdims=True)
            for factors in (tuned.factors[chosen], solution.factors)
        ]
        factors = np.nan_to_num(solution.factors * sizes[0] / sizes[1]).astype(np.float32).astype(np.float64)
        slopes = np.full(factors.shape, -1.0)
        result = cut(layout, work.batch, enclosure, rows[chosen], factors, slopes)
        tuned.improve(chosen, Tuned(result.least, factors, slopes, result.weights, result.trace))
        lower, upper = (end[rows[chosen]] for end in enclosure.ranges[0])
        self._try(work.box[rows[chosen]], self.attack.admissible(solution.shares, lower, upper))
        balanced[chosen] = np.abs(solution.excess) < 1e-6
        return balanced

    def _split(self, work: Work, choices: Array) -> Work:
        notes = (np.repeat(part, 2, axis=0) for part in work[5:])
        parts = Work(
            *split(self.layout, work.batch, choices), self.record.splits(work.nodes, choices), *notes
        )
        (rows,) = np.nonzero(choices < self.layout.size)
        parts.pins[2 * rows, choices[rows]] |= AT_UPPER
        parts.pins[2 * rows + 1, choices[rows]] |= AT_LOWER
        return parts

    def _list_points(self, work: Work) -> None:
        self.record.leaves(work.nodes, POINTS)
        for row, point in doubtful_points(self.layout, work.batch):
            if not self.violations.offer(int(work.box[row]), point):
                self.ties.note_point(int(work.box[row]))
            if self.violations.enough:
                return

    def _give_up(self, work: Work, defined: Array) -> None:
        self.record.leaves(work.nodes, SPARED)
        inputs = self.layout.inputs
        self.ties.note(work.box, work.lower[:, :inputs], work.upper[:, :inputs], bool(defined.all()))

    def _probe(self, work: Work, weights: Array) -> Array:
        """Try each subproblem's worst corner and its centre. Returns the better score of the two."""
        lower, upper = work.lower[:, : self.layout.inputs], work.upper[:, : self.layout.inputs]
        shares = [worst_shares(self.layout, weights, upper), np.full(lower.shape, 0.5)][: 1 + self.real]
        points = np.concatenate([self.attack.admissible(share, lower, upper) for share in shares])
        scores = self._try(np.tile(work.box, len(shares)), points)
        return np.asarray(scores.reshape(len(shares), -1).max(axis=0))

    def _sample(self, boxes: Array, count: int) -> None:
        boxes = np.resize(boxes, max(count, len(boxes)))
        self._try(boxes, self.attack.sample(self.layout.lower[boxes], self.layout.upper[boxes]))

    def _try(self, boxes: Array, points: Array) -> Array:
        scores = self.attack.scores(points)
        self.violations.propose(boxes, points, scores)
        best = np.argsort(-scores, kind="stable")[:16]
        self._leads.append((boxes[best], points[best], scores[best]))
        return scores

    def _climb(self) -> None:
        """Spend a share of the effort so far on fresh samples, and on climbing from the best points seen."""
        layout = self.layout
        (boxes,) = np.nonzero(np.bincount(np.concatenate([work.box for work in self.stack])))
        for _ in range(self.visited // (self.size if self.real else 8 * self.size)):
            check_time("looking for a counterexample")
            self._sample(boxes, 2 * self.size)
        leads, self._leads = self._leads, []
        if not (self.real and leads) or self.violations.enough:
            return
        owners, points, scores = map(np.concatenate, zip(*leads))
        best = np.argsort(-scores, kind="stable")[: max(8, self.size // 2)]
        fresh = np.resize(boxes, max(4 * len(boxes), min(48, self.size)))
        owners = np.concatenate([owners[best], fresh])
        points = np.concatenate([points[best], self.attack.sample(layout.lower[fresh], layout.upper[fresh])])
        reach = np.concatenate(
            [0.1 ** self.attack.random.uniform(1, 3, len(best)), np.full(len(fresh), 0.25)]
        )
        points, scores = self.attack.climb(points, layout.lower[owners], layout.upper[owners], 25, reach)
        self.violations.propose(owners, points, scores)
