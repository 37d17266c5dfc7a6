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
from torch.linalg import vector_norm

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

    def __post_init__(self) -> None:
        Connectives.named(self.connectives, self.implication)
        for role in ("forall", "exists", "sat_agg"):
            _aggregator(role, getattr(self, role), self.stable)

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
        exponent, scale, shift = _aggregator(kind, getattr(self, kind), self.stable)
        terms = Degree(body.tensor, scale * body.scale, scale * body.shift + shift)
        mean = _power_mean(terms, exponent, axes, guard)
        return mean if kind == "exists" else mean.negated()

    def satisfaction(self, scores: list[Degree]) -> Degree:
        """SatAgg. Every factor is folded into the one operation that scales the scores."""
        aggregator = _aggregator("sat_agg", self.sat_agg, self.stable)
        tensors, scales, shifts = zip(*scores)
        stacked = torch.stack(tensors)
        root, scale, shift = _errors(aggregator, scales, shifts, stacked.dtype, stacked.device)
        return _power_mean(
            Degree(torch.addcmul(shift, scale, stacked), root), aggregator[0], 1, None
        ).negated()


@lru_cache(maxsize=256)
def _aggregator(role: str, setting: float | str, stable: bool) -> tuple[float, float, float]:
    """Its exponent, and the scale and shift that turn a truth value into a term of its mean."""
    extreme = "max" if role == "exists" else "min"
    exponent = 1 if setting == "mean" else math.inf if setting == extreme else setting
    if not isinstance(exponent, Real) or not float(exponent) >= 1:
        raise InputError(f"{role} is {setting!r}", f'give an exponent of 1 or more, "mean" or "{extreme}"')
    margin = EPSILON if stable and setting != "mean" and exponent < math.inf else 0.0
    return (float(exponent), 1 - margin, margin) if role == "exists" else (float(exponent), margin - 1, 1.0)


@lru_cache(maxsize=256)
def _errors(
    aggregator: tuple[float, float, float],
    scales: tuple[float, ...],
    shifts: tuple[float, ...],
    dtype: torch.dtype,
    device: torch.device,
) -> tuple[float, Tensor, Tensor]:
    """The root that a mean divides by, and the scales and shifts that give the errors over that root."""
    exponent, scale, shift = aggregator
    root = len(scales) ** (1 / exponent)
    rows = [[scale * x / root for x in scales], [(scale * x + shift) / root for x in shifts]]
    with torch.inference_mode(False):  # or a later training step could not use them
        return root, *torch.tensor(rows, dtype=dtype, device=device).unbind()  # type: ignore[return-value]


@lru_cache(maxsize=256)
def _scalar(value: float, dtype: torch.dtype) -> Tensor:
    """Torch would wrap a float anew for each operation. One on the CPU combines with any device."""
    with torch.inference_mode(False):
        return torch.tensor(value, dtype=dtype, device="cpu")


def _power_mean(terms: Degree, exponent: float, leading: int, guard: Tensor | None) -> Degree:
    """Over the leading axes. Of no terms it is 0. As a norm, its gradient is defined where all terms are 0."""
    values, scale, shift = terms
    if shift:
        values = values + _scalar(shift / scale, values.dtype)
    if guard is not None:
        values = torch.where(guard, values, 0.0)
    axes, shape = tuple(range(leading)), values.shape
    count = shape[:leading].numel()
    if not count:
        return Degree(values.sum(axes))
    if exponent == math.inf:
        return Degree(values.amax(axes) if scale > 0 else values.amin(axes), scale)
    if exponent == 1:
        norm = values.sum(axes)
    elif exponent <= 2:
        norm, scale = vector_norm(values, exponent, axes if leading < len(shape) else None), abs(scale)
    else:  # high powers of small terms would underflow
        largest = values.detach().abs().amax(axes).clamp(min=torch.finfo(values.dtype).tiny)
        norm, scale = vector_norm(values / largest, exponent, axes) * largest, abs(scale)
    if guard is None:
        return Degree(norm, scale / count ** (1 / exponent))
    counts = guard.expand_as(values).sum(axes, dtype=values.dtype).clamp(min=1)
    return Degree(norm * counts ** (-1 / exponent), scale)
