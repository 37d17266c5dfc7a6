"""Spreads one hard search over several processes, by dealing out its open branches.

Each process works for a turn and hands back what is left, so that the next deal evens out the load. No split
tree is kept of their work: a claim that is to be certified has one core.
"""

from contextlib import closing, suppress
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from nesyformal.clock import check_time
from nesyformal.engines.bounds.search import Search, Work
from nesyformal.engines.bounds.ties import Ties
from nesyformal.errors import Undecided
from nesyformal.runner.parts import spread
from nesyformal.tensor.graph import Array
from nesyformal.tensor.problem import Point, Problem


class Hand(NamedTuple):
    waiting: Array
    stack: list[Work]


class Played(NamedTuple):
    left: Hand
    violations: list[tuple[int, Point]]
    ties: Ties


def share(search: Search, processes: int, seconds: float, turn: int) -> None:
    """Advances the search. Its open branches change only once every hand is back, so none is ever lost."""
    check_time("bounding the network")
    violations = search.violations
    play = partial(_play, search.layout.problem, violations.wanted, violations.every_box, seconds)
    hands = _deal(search, processes)
    tasks = [partial(play, hand, 1 + turn * processes + k) for k, hand in enumerate(hands)]
    left = []
    with closing(spread(tasks)) as outcomes:
        for _, played in outcomes:
            left.append(played.left)
            search.ties.absorb(played.ties)
            for box, point in played.violations:
                if not violations.offer(box, point):  # another machine's float32 run may differ
                    search.ties.note_point(box)
            violations.settle_for_unreplayed()
            if violations.enough:
                return
    search.waiting = np.concatenate([hand.waiting for hand in left])
    search.stack = [work for level in zip_longest(*(hand.stack for hand in left)) for work in level if work]


def _deal(search: Search, count: int) -> list[Hand]:
    """Like cards, since neighbouring branches are about as hard as each other."""
    hands = [Hand(search.waiting[k::count], []) for k in range(count)]
    dealt = 0
    for work in search.stack:
        (rows,) = np.nonzero(~search.dropped[work.box])
        for k in range(min(count, len(rows))):
            hands[(dealt + k) % count].stack.append(work.take(rows[k::count]))
        dealt += len(rows)
    return hands


def _play(problem: Problem, wanted: int, every_box: bool, seconds: float, hand: Hand, seed: int) -> Played:
    search = Search(problem, wanted, every_box, seed)
    search.waiting, search.stack = hand.waiting, list(hand.stack)
    with suppress(Undecided):  # the caller looks at the clock too
        search.advance(seconds)
    found = search.violations.found + search.violations.unreplayed
    return Played(Hand(search.waiting, search.stack), found, search.ties)
