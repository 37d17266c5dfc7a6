"""Narrows the least satisfaction from both sides, trying simple fractions so as to land on it exactly."""

from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any

from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of, grid_of, member_of
from nesyformal.claims.stochastic.verdict import required_fidelity
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.errors import Undecided
from nesyformal.search.fuzzy.probe import argue
from nesyformal.theory import Claim

_CLOSE_ENOUGH = Fraction(1, 10**13)  # for an infimum that is irrational, or not attained


def search(context: Context, claim: Claim) -> dict[str, Any]:
    knowledge, over_reals = fuzzy_of(context.theory), bool(grid_of(context).free)
    ends = {"low": Fraction(0), "high": Fraction(1)}
    probes: dict[str, Any] = {}

    def ask(bound: Fraction, strict: bool = False) -> None:
        probe = Probe(context, knowledge, bound, strict)
        argument = argue(probe)
        outcome = probe.on_grid(argument)
        member = member_of(outcome)
        end = "low" if outcome else "high"
        ends[end] = (
            bound if outcome else knowledge.satisfaction(member.__getitem__) if member else Fraction(0)
        )
        probes[end] = {**argument, "bound": str(bound), "strict": strict}

    ask(required_fidelity(claim))
    with suppress(Undecided), allow(seconds_left() / 2):
        for turn in count():
            if ends["low"] < ends["high"]:
                ask(ends["high"])
            low, high = ends["low"], ends["high"]
            if high - low <= (_CLOSE_ENOUGH if over_reals else 0):
                break
            margin = (high - low) / 3 * (turn % 2)
            ask(_simplest(low + margin, high - margin) if turn else low, strict=True)
    return {"probes": list(probes.values())}


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction of least denominator strictly between two that are not negative."""
    whole = low // 1
    if whole + 1 < high:
        return Fraction(whole + 1)
    if whole == low:
        return whole + Fraction(1, 1 // (high - whole) + 1)
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))
