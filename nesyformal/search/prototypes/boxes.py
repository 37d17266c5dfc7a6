"""Puts each contest to the bounds engine."""

from collections.abc import Sequence
from typing import Any

from nesyformal.claims.prototypes.boxes import Contest
from nesyformal.clock import allow, seconds_left
from nesyformal.engines.bounds import argue

# Left for the judge, so that the boxes that were decided are reported even when others stay open.
_RESERVE = 0.1


def argue_contests(contests: Sequence[Contest]) -> dict[str, Any]:
    """Even shares of the time first, so that one hard box hides no other's counterexample; then what is left."""
    found: dict[int, dict[str, Any]] = {}
    with allow(seconds_left() * (1 - _RESERVE)):
        for number, contest in enumerate(contests):
            with allow(seconds_left() / (len(contests) - number)):
                found[number] = argue(contest.problem)
        for number, contest in enumerate(contests):
            if seconds_left() <= 0 or any(argument["violations"] for argument in found.values()):
                break
            if len(contests) > 1 and "time ran out" in (found[number]["open"] or ""):
                found[number] = argue(contest.problem)
    return {"contests": list(found.values())}
