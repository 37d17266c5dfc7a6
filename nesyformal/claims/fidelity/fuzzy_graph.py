"""Degrees of truth as nodes of a tensor graph, in exact arithmetic, so that fuzzy formulas can be bounded."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nesyformal.logic.fuzzy_connectives import Algebra
from nesyformal.tensor.builder import Builder, Tensor
from nesyformal.tensor.layers import maximum


@dataclass(frozen=True)
class Degree:
    build: Builder
    tensor: Tensor

    def _sum(self, sign: int, other: "Degree | int | Fraction", other_sign: int) -> "Degree":
        if isinstance(other, Degree):
            return Degree(self.build, self.build.combine((self.tensor, sign), (other.tensor, other_sign)))
        constant = np.array(float(other)), other_sign
        return Degree(
            self.build, self.build.combine((self.tensor, sign), constant, approximate=float(other) != other)
        )

    def __add__(self, other: "Degree | int | Fraction") -> "Degree":
        return self._sum(1, other, 1)

    def __sub__(self, other: "Degree | int | Fraction") -> "Degree":
        return self._sum(1, other, -1)

    def __rsub__(self, other: int | Fraction) -> "Degree":
        return self._sum(-1, other, 1)

    def __mul__(self, other: "Degree") -> "Degree":
        return Degree(self.build, self.build.multiply(self.tensor, other.tensor, relative=0.0))

    def __truediv__(self, other: "Degree") -> "Degree":
        return self * other.through("reciprocal")

    def through(self, function: str) -> "Degree":
        return Degree(self.build, self.build.unary(function, self.tensor, rounded=False))


def algebra(build: Builder) -> Algebra:
    def if_at_most(a: Degree, b: Degree, then: Degree, otherwise: Degree) -> Degree:
        return otherwise + (b - a).through("step") * (then - otherwise)

    return Algebra(
        lambda k: Degree(build, build.constant(np.array(float(k)))),
        lambda a, b: Degree(build, maximum(build, a.tensor, b.tensor, -1)),
        lambda a, b: Degree(build, maximum(build, a.tensor, b.tensor)),
        if_at_most,
    )
