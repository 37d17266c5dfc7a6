"""Exact numbers: a decimal means what it spells, and a binary float means its binary value."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

from nesyformal.errors import InputError

Number = int | float | Fraction | Decimal | str

MAX_DIGITS = 1200  # of a number, and of its exponent's value; the longest float64 has 1,074 decimals
_LARGEST = 10**MAX_DIGITS
_TEXT = re.compile(
    r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,15})?)\s*(?:/\s*(0*[1-9]\d*)\s*)?", re.ASCII
)


def ratio(value: Any) -> tuple[int, int]:
    """The numerator and positive denominator of a user's number."""
    kind = type(value)
    if kind is int and -_LARGEST < value < _LARGEST:
        return value, 1
    if kind is Decimal and value.is_finite():
        if -MAX_DIGITS < value.adjusted() < MAX_DIGITS and len(str(value)) < MAX_DIGITS:
            return value.as_integer_ratio()  # type: ignore[no-any-return]
        raise _too_long()
    if kind is int or (kind is str and len(value) > MAX_DIGITS):
        raise _too_long()
    if kind is str and (match := _TEXT.fullmatch(value)):
        return (exact(Decimal(match[1])) / int(match[2] or 1)).as_integer_ratio()
    if kind is not bool:
        try:
            return (value if hasattr(value, "as_integer_ratio") else value.__index__()).as_integer_ratio()  # type: ignore[no-any-return]
        except (ValueError, OverflowError):
            raise InputError(f"{value} is not a finite number", "give a finite value") from None
        except (AttributeError, TypeError):
            pass
    raise InputError(f"{value!r:.60} is not a number", 'write it as 2, -0.5 or "1/3"')


def _too_long() -> InputError:
    return InputError(
        f"a number has over {MAX_DIGITS:,} digits when written out", "scale it down or round it"
    )


def exact(value: Any) -> Fraction:
    return Fraction(*ratio(value))


def simplest(value: Any) -> int | Fraction:
    """Whole numbers as `int`, which is much the faster."""
    numerator, denominator = ratio(value)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def spelled(value: Any) -> int | float | str:
    """What to write in JSON or TOML so that it is read as this same number."""
    number = simplest(value)
    if isinstance(number, int):
        return number
    if abs(number) < 1e15 and Fraction(repr(float(number))) == number:
        return float(number)
    return str(number)
