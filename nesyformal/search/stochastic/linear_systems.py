"""The approximate solutions that `claims.stochastic.enclosure` turns into bounds, by restarted GMRES.

SciPy's is not used because importing it takes as long as solving a chain of 14 neurons.
"""

from collections.abc import Callable

import numpy

from nesyformal.claims.stochastic.chain import Array, Chain
from nesyformal.claims.stochastic.enclosure import gains, packed

_BASIS_ENTRIES = 2**25
_MAX_BASIS = 400
_RESTARTS = 30


def approximate(chain: Chain, good: Array) -> dict[str, str]:
    def later(vector: Array, where: Array) -> Array:
        spread = numpy.zeros(len(where))
        spread[where] = vector
        return chain.expected(spread)[where]

    # gain + h = good + Ph, where h at the first state of each class stands in for the gain.
    recurrent, mixed = chain.recurrent, chain.fate < 0
    _, first, classes = numpy.unique(chain.component[recurrent], return_index=True, return_inverse=True)
    h = _gmres(lambda h: h - later(h, recurrent) + h[first][classes], good[recurrent].astype(float), 1e-13)
    argument = {"relative_values": packed(h)}
    if mixed.any():
        entering = chain.expected(gains(chain, good, argument["relative_values"])[0])[mixed]
        argument["values"] = packed(_gmres(lambda v: v - later(v, mixed), entering, 1e-13))
        argument["waits"] = packed(_gmres(lambda t: t - later(t, mixed), numpy.ones(len(entering)), 1e-2))
    return argument


def _gmres(apply: Callable[[Array], Array], target: Array, tolerance: float) -> Array:
    size = min(len(target), _MAX_BASIS, _BASIS_ENTRIES // len(target))
    solution, residual = numpy.zeros(len(target)), target
    basis = numpy.empty((size + 1, len(target)))
    for _ in range(_RESTARTS):
        if abs(residual).max() <= tolerance * (1 + abs(solution).max()):
            break
        norm = numpy.linalg.norm(residual)
        basis[0] = residual / norm
        hessenberg, null = numpy.zeros((size + 1, size)), [1.0]  # the residual is norm / |null|
        for step in range(size):
            vector = apply(basis[step])
            for _ in range(2):  # a second pass restores orthogonality
                overlaps = basis[: step + 1] @ vector
                vector -= overlaps @ basis[: step + 1]
                hessenberg[: step + 1, step] += overlaps
            hessenberg[step + 1, step] = length = numpy.linalg.norm(vector)
            if length < 1e-14:
                break
            basis[step + 1] = vector / length
            null.append(float(-(hessenberg[: step + 1, step] @ null) / length))
            if norm / numpy.linalg.norm(null) < max(tolerance, 1e-15 * norm):
                break
        weights = numpy.linalg.lstsq(hessenberg[: step + 2, : step + 1], norm * numpy.eye(step + 2)[0])[0]
        improved = solution + weights @ basis[: step + 1]
        remaining = target - apply(improved)
        if not numpy.linalg.norm(remaining) < 0.99 * norm:
            break
        solution, residual = improved, remaining
    return solution
