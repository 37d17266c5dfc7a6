from fractions import Fraction
from typing import Any

from nesyformal.claims.fidelity.fuzzy import truths_of
from nesyformal.claims.fidelity.options import unit_option
from nesyformal.claims.fidelity.probabilistic import scales_of
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.engines.bounds import argue
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.search.feedforward.rules import example, is_proved
from nesyformal.search.fidelity.partition import Partition
from nesyformal.theory import Claim

_TOLERANCE = Fraction(1, 100)
_FINEST = Fraction(1, 10**6)
_REFINING_SECONDS = 10


def search(context: Context, claim: Claim) -> dict[str, Any]:
    target = unit_option(claim, "at_least")
    if isinstance(context.theory.knowledge, Fuzzy):
        return _bisect(context, claim, target)
    scales = scales_of(context, claim)
    tolerance = unit_option(
        claim, "tolerance", Fraction(0) if scales.space.finite and scales.exact else _TOLERANCE
    )

    def decided(good: float, bad: float, admitted: float) -> bool:
        """With room for the rounding of these running totals."""
        return (
            not target
            or max(good - float(target) * admitted, bad - float(1 - target) * admitted) > 1e-9 * admitted
        )

    return Partition(context, scales).argument(decided, float(tolerance))


def _bisect(context: Context, claim: Claim, target: Fraction) -> dict[str, Any]:
    """Settle the claim's own level first, and then narrow the bounds for a while."""
    truths = truths_of(context, claim)
    argument: dict[str, Any] = {"example": example(context), "lower": "0", "proof": None, "open": None}
    lower, upper = Fraction(0), truths.ceiling(*argument["example"])
    unproved = upper

    def attempt(level: Fraction) -> None:
        nonlocal lower, upper, unproved
        found = argue(problem := truths.below(level))
        if is_proved(problem, found):
            lower = level
            argument.update(lower=str(level), proof=found)
            return
        argument["open"] = argument["open"] or found["open"]
        for violation in found["violations"]:
            if (ceiling := truths.ceiling(*violation)) < upper:
                upper, argument["example"] = ceiling, violation
        unproved = min(unproved, level, upper)

    if 0 < target <= upper:
        with allow(0.7 * seconds_left()):
            attempt(target)
    tolerance = max(unit_option(claim, "tolerance", _TOLERANCE), _FINEST)
    with allow(min(seconds_left() / 2, _REFINING_SECONDS if "tolerance" not in claim.options else 1e9)):
        while unproved - lower > tolerance and seconds_left() > 0:
            attempt(Fraction(float((lower + unproved) / 2)))
        # Among finitely many inputs, the lowest one can be found and the value made exact.
        tried = None
        while not truths.subject.network.inputs.real and lower < upper != tried and seconds_left() > 0:
            attempt(tried := upper)
    return argument
