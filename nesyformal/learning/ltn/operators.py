"""Connectives and aggregators on tensors of truth values.

On the small networks that LTNs use, a step costs what its torch calls cost. So a degree is kept as
scale * tensor + shift, which makes negation and the stabilising projections free.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, reduce
from numbers import Real
from typing import NamedTuple

import torch
from torch import Tensor

from nesyformal.errors import InputError
from nesyformal.logic.fuzzy_connectives import Algebra, Connectives

EPSILON = 1e-4
TENSORS = Algebra(
    lambda k: torch.tensor(float(k)),
    torch.minimum,
    torch.maximum,
    lambda a, b, x, y: torch.where(a <= b, x, y),
)


class Degree(NamedTuple):
    tensor: Tensor
    scale: float = 1.0
    shift: float = 0.0

    def value(self) -> Tensor:
        if self.shift:
            return torch.rsub(self.tensor, self.shift, alpha=-self.scale)
        return self.tensor if self.scale == 1 else self.tensor * self.scale

    def negated(self) -> "Degree":
        return Degree(self.tensor, -self.scale, 1 - self.shift)

    def off_zero(self) -> "Degree":
        return Degree(self.tensor, self.scale * (1 - EPSILON), self.shift * (1 - EPSILON) + EPSILON)


# A tensor of Booleans is a crisp truth value, which can guard a quantifier.
Truth = Degree | Tensor


def graded(truth: Truth) -> Degree:
    return truth if isinstance(truth, Degree) else Degree(truth.to(torch.get_default_dtype()))


@dataclass
class Operators:
    """The default is the stable product configuration of Badreddine et al. (2022).

    `exists` is the exponent of a mean of truth values; `forall` and `sat_agg` are those of a mean of errors.
    Each may also be "mean", or "max" and "min". `stable` keeps products and means away from 0 and 1.
    """

    connectives: str = "product"
    implication: str | None = "material"
    forall: float | str = 2
    exists: float | str = 2
    sat_agg: float | str = 2
    stable: bool = True

    def connect(self, kind: str, operands: list[Truth]) -> Truth:
        if kind == "not" and isinstance(operands[0], Degree):
            return operands[0].negated()
        family = Connectives.named(self.connectives, self.implication)
        if all(isinstance(operand, Tensor) for operand in operands):
            crisp = [graded(operand).tensor for operand in operands]
            return Connectives().connect(kind, crisp, TENSORS) > 0.5  # type: ignore[no-any-return]
        degrees = [graded(operand) for operand in operands]
        stable = self.stable and family.family == "product"

        def prepared(degree: Degree) -> Tensor:
            return (degree.off_zero() if stable else degree).value()

        def both(a: Degree, b: Degree) -> Degree:
            return Degree(family.connect("and", [prepared(a), prepared(b)], TENSORS))

        def implies(a: Degree, b: Degree) -> Degree:
            if family.material:
                return both(a, b.negated()).negated()
            return Degree(family.connect("implies", [prepared(a), b.value()], TENSORS))

        if kind == "and":
            return reduce(both, degrees)
        if kind == "or":
            return reduce(both, map(Degree.negated, degrees)).negated()
        if kind == "implies":
            return implies(*degrees)
        same = both(implies(*degrees), implies(*reversed(degrees)))
        return same if kind == "iff" else same.negated()

    def quantify(self, kind: str, body: Degree, axes: int, guard: Tensor | None) -> Degree:
        """Over the leading axes, where `guard` is true."""
        exponent, terms = self._terms(kind, body)
        mean = _power_mean(terms, exponent, list(range(axes)), guard)
        return mean if kind == "exists" else mean.negated()

    def satisfaction(self, scores: list[Degree]) -> Degree:
        """SatAgg. Every factor is folded into the one operation that scales the scores."""
        exponents, errors = zip(*(self._terms("sat_agg", score) for score in scores))
        tensors, scales, shifts = zip(*errors)
        stacked, root = torch.stack(tensors), len(scores) ** (1 / exponents[0])
        scale, shift = _constants((scales, shifts), root, stacked.dtype, stacked.device)
        mean = _power_mean(Degree(torch.addcmul(shift, scale, stacked), root), exponents[0], [0], None)
        return mean.negated()

    def _terms(self, role: str, degree: Degree) -> tuple[float, Degree]:
        setting, extreme = getattr(self, role), "max" if role == "exists" else "min"
        exponent = 1 if setting == "mean" else math.inf if setting == extreme else setting
        if not isinstance(exponent, Real) or not float(exponent) >= 1:
            remedy = f'give an exponent of 1 or more, "mean" or "{extreme}"'
            raise InputError(f"{role} is {setting!r}", remedy)
        terms = degree if role == "exists" else degree.negated()
        stable = self.stable and setting != "mean" and exponent < math.inf
        return float(exponent), terms.off_zero() if stable else terms


@lru_cache(maxsize=256)
def _constants(
    rows: tuple[tuple[float, ...], ...], divisor: float, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, ...]:
    with torch.inference_mode(False):  # or a later training step could not use them
        return tuple(torch.tensor([x / divisor for x in row], dtype=dtype, device=device) for row in rows)


def _power_mean(terms: Degree, exponent: float, axes: list[int], guard: Tensor | None) -> Degree:
    """Of no terms it is 0. As a norm, its gradient is defined where all the terms are 0."""
    values = terms.tensor + terms.shift / terms.scale if terms.shift else terms.tensor
    if guard is not None:
        values = torch.where(guard, values, 0.0)
    count = values.shape[: len(axes)].numel()
    if not count:
        return Degree(values.sum(axes))
    if exponent == math.inf:
        return Degree(values.amax(axes) if terms.scale > 0 else values.amin(axes), terms.scale)
    if exponent == 1:
        norm = Degree(values.sum(axes), terms.scale)
    elif exponent <= 2:
        over = axes if len(axes) < values.dim() else None
        norm = Degree(torch.linalg.vector_norm(values, exponent, over), abs(terms.scale))
    else:  # high powers of small terms would underflow
        largest = values.detach().abs().amax(axes).clamp(min=torch.finfo(values.dtype).tiny)
        norm = Degree(torch.linalg.vector_norm(values / largest, exponent, axes) * largest, abs(terms.scale))
    if guard is None:
        return Degree(norm.tensor, norm.scale / count ** (1 / exponent))
    counts = guard.expand_as(values).sum(axes, dtype=values.dtype).clamp(min=1)
    return Degree(norm.tensor * counts ** (-1 / exponent), norm.scale)
