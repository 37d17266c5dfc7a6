"""Bounds on the time average of an explicit chain, from approximate solutions that need not be trusted.

On a bottom component, the mean of good + Ph − h is the time average for any h, so its least and greatest values
bound it. Off them, `values` nearly satisfies v = Pv, and `waits` bounds the time for which that error adds up.
"""

import base64
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy

from nesyformal.claims.stochastic.chain import ERROR, Array, Chain
from nesyformal.claims.stochastic.measurement import Interval
from nesyformal.errors import confirm


def packed(vector: Array) -> str:
    return base64.b64encode(vector.astype("<f8").tobytes()).decode()


def _unpacked(text: str, where: Array) -> Array:
    stored = numpy.frombuffer(base64.b64decode(text), "<f8")
    confirm(
        len(stored) == where.sum() and (abs(stored) < 1e100).all(), "a stored vector does not fit the chain"
    )
    vector = numpy.zeros(len(where))
    vector[where] = stored
    return vector


def _error(vector: Array) -> float:
    return ERROR * (1 + float(abs(vector).max()))


def gains(chain: Chain, good: Array, stored: str) -> tuple[Array, float]:
    """An estimate for each state that has one fate, 0 for the others, and how far out it may be."""
    recurrent = chain.recurrent
    h = _unpacked(stored, recurrent)
    estimates, classes = (good + chain.expected(h) - h)[recurrent], chain.component[recurrent]
    lows, highs = numpy.full((2, classes.max() + 1), [[numpy.inf], [-numpy.inf]])
    numpy.minimum.at(lows, classes, estimates)
    numpy.maximum.at(highs, classes, estimates)
    fated = chain.fate >= 0
    lows, highs = (numpy.clip(ends[chain.fate[fated]], 0, 1) for ends in (lows, highs))
    middles = numpy.zeros(len(good))
    middles[fated] = (lows + highs) / 2
    return middles, float((highs - lows).max()) / 2 + _error(h)


def enclosure(
    chain: Chain, good: Array, mass: Array, denominator: int, argument: Mapping[str, Any]
) -> Interval:
    values, error = gains(chain, good, argument["relative_values"])
    if (mixed := chain.fate < 0).any():
        values += _unpacked(argument["values"], mixed)
        waits = _unpacked(argument["waits"], mixed)
        residual = float(abs(chain.expected(values) - values)[mixed].max()) + _error(values)
        progress = float((waits - chain.expected(waits))[mixed].min()) - _error(waits)
        if progress < 0.01:
            return Fraction(0), Fraction(1)
        error += residual * float(waits.max()) / progress
    value = Fraction(float(((mass / denominator).astype(float) * values).sum()))
    margin = Fraction(error * (1 + ERROR) + _error(values))
    return value - margin, value + margin
