"""What is known of Boolean inputs beyond their box, and how much that raises the least value of a sum.

A network that has learnt a formula is often bounded only once the formula's own clauses are counted in.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nesyformal.tensor.graph import Array


class Clauses(NamedTuple):
    """Terms over Boolean inputs that share none. Each array is (terms, literals), padded by repeating one."""

    slots: Array  # (terms,): each term's place among the truth values
    inputs: Array
    escapes: Array  # the end of its input that makes a literal false: 0 for the lower, 1 for the upper
    atoms: Array


class Corners(NamedTuple):
    """Each of `groups` is (groups, members), of which exactly one is 1. `truth` says which terms are false."""

    groups: Sequence[Array] = ()
    clauses: Sequence[Clauses] = ()
    truth: Array | None = None

    def gain(self, boxes: Array, weights: Array, lower: Array, upper: Array) -> Array:
        """How far the least of weights · input over these corners is above its least over the whole box."""
        rise = np.ascontiguousarray((weights * (upper - lower)).T)
        total = np.zeros(len(boxes))
        for members in self.groups:  # a settled group that has free members has exactly one of them raised
            free = (lower < upper).T[members]
            gain = np.where(free, rise[members], np.inf).min(axis=1) - np.minimum(rise[members], 0).sum(
                axis=1
            )
            total += np.where(free.sum(axis=1) > 1, gain, 0).sum(axis=0)
        if self.clauses and self.truth is not None:
            truth = np.ascontiguousarray(self.truth[boxes].T)
            costs = np.maximum(np.stack([-rise, rise]), 0)  # of putting each input at its lower or upper end
            for family in self.clauses:
                # A false term has a false literal. What one clause charges is not charged to the next.
                cost = costs[family.escapes, family.inputs]
                barred = truth[family.atoms] == (1 - 2 * family.escapes[..., None]).astype(np.int8)
                least = (cost + barred * 1e300).min(axis=1)
                least *= (truth[family.slots] < 0) & (least < 1e299)
                total += least.sum(axis=0)
                if family is not self.clauses[-1]:
                    costs[family.escapes, family.inputs] = np.maximum(cost - least[:, None], 0)
        return total
