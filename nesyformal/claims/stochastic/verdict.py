"""From bounds on a fidelity to a verdict."""

from fractions import Fraction
from math import ceil, floor

from nesyformal.errors import InputError
from nesyformal.exact import exact, spelled
from nesyformal.results import Result
from nesyformal.theory import Claim

_DECIMALS = 12


def required_fidelity(claim: Claim) -> Fraction:
    if not 0 <= (least := exact(claim.options["at_least"])) <= 1:
        raise InputError(f"at_least is {spelled(least)}", "give a number from 0 to 1")
    return least


def compared(low: Fraction, high: Fraction, least: Fraction) -> Result:
    """The verdict on a fidelity that lies between `low` and `high`."""
    if low == high and low.denominator < 10**_DECIMALS:
        shown = f"the fidelity is {low}"
    elif low == high:
        shown = f"the fidelity is {_decimal(floor(low * 10**_DECIMALS))}..."
    else:
        ends = _decimal(floor(low * 10**_DECIMALS)), _decimal(ceil(high * 10**_DECIMALS))
        shown = f"the fidelity is between {ends[0]} and {ends[1]}"
    value = low if low == high else None
    if low >= least:
        return Result("proved", shown, value=value)
    if high < least:
        return Result("refuted", f"{shown}, below {spelled(least)}", value=value)
    return Result("unknown", f"{shown}, too close to {spelled(least)} to tell; try another at_least")


def _decimal(units: int) -> str:
    return f"{units // 10**_DECIMALS}.{units % 10**_DECIMALS:0{_DECIMALS}d}"
