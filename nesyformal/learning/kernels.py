"""Compiled evaluation of a flat circuit on the CPU, a tile of examples at a time.

A node's values for the examples of a tile lie side by side, so each product is a few vector instructions and
memory depends on the circuit alone. Plain float64 comes first. A tile in which a root all but underflows is
repeated in *wide* numbers, a mantissa and a separate exponent, which have the range of logarithms without
an `exp` on each edge.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from nesyformal.kernels import compiled

LANES = 16
# Values are at most 1, so what underflow drops is far below the last digit of a root above this.
_SAFE = 1e-250
_LN2 = math.log(2)

Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]

F = TypeVar("F", bound=Callable[..., Any])


def _kernel(function: F) -> F:
    return cast(F, compiled(function, nogil=True, error_model="numpy"))


def _inlined(function: F) -> F:
    return njit(inline="always", error_model="numpy")(function)  # type: ignore[no-any-return]


_intrinsic: Callable[[Any], Callable[..., None]] = intrinsic


@_intrinsic
def _add_product(typing: Any, sums: Any, i: Any, first: Any, j: Any, second: Any, k: Any) -> Any:
    """sums[i] += first[j] * second[k] on whole rows. A loop would check each time for overlap."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.DoubleType(), LANES)
        rows = []
        for position in (0, 2, 4):
            table = context.make_array(signature.args[position])(context, builder, arguments[position])
            rows.append(builder.gep(builder.bitcast(table.data, row.as_pointer()), [arguments[position + 1]]))
        total, a, b = (builder.load(address, align=8, typ=row) for address in rows)
        product = builder.fmul(a, b, flags=["contract"])
        builder.store(builder.fadd(total, product, flags=["contract"]), rows[0], align=8)

    return types.void(sums, types.int64, first, types.int64, second, types.int64), emit


@_inlined
def _power_of_two(exponent: float) -> float:
    """For a whole exponent. Gives 0 below the normal range, and for the NaN that is -inf minus -inf."""
    bounded = min(exponent, 1000.0) if exponent > -1023.0 else -1023.0
    return np.int64((np.int64(bounded) + 1023) << 52).view(np.float64)


@_inlined
def _add_wide_product(sums: Floats, i: int, first: Floats, j: int, second: Floats, k: int) -> None:
    """As `_add_product`, for rows of mantissas and exponents. Zero has the exponent -inf."""
    for lane in range(LANES):
        exponent = first[j, 1, lane] + second[k, 1, lane]
        top = max(exponent, sums[i, 1, lane])
        term = first[j, 0, lane] * second[k, 0, lane] * _power_of_two(exponent - top)
        sums[i, 0, lane] = sums[i, 0, lane] * _power_of_two(sums[i, 1, lane] - top) + term
        sums[i, 1, lane] = top


@_inlined
def _normalise(numbers: Floats, i: int) -> None:
    for lane in range(LANES):
        mantissa = numbers[i, 0, lane]
        shift = np.float64((np.float64(abs(mantissa)).view(np.int64) >> 52) - 1023)
        numbers[i, 0, lane] = mantissa * _power_of_two(-shift)
        numbers[i, 1, lane] = numbers[i, 1, lane] + shift if mantissa != 0 else -np.inf


@_kernel
def _table(rows: int) -> Floats:
    """Rows that start on a cache line."""
    memory = np.empty(rows * LANES + 8)
    skip = np.int64((64 - memory.ctypes.data % 64) % 64) // 8
    return memory[skip : skip + rows * LANES].reshape(rows, LANES)


@_kernel
def evaluate(
    starts: Indices,
    left: Indices,
    right: Indices,
    roots: Indices,
    inputs: Floats,
    odds: Floats,
    logits: bool,
    seeds: Floats,
    results: Floats,
    gradients: Floats,
) -> bool:
    """Fill `results` with the roots' log probabilities, and `gradients` with those of sum(seeds * results).

    `odds` is exp(-|inputs|) for logits. Empty `gradients` skip the backward pass. A root of probability 0
    has no gradient. Returns whether some tiles were left for `evaluate_wide`, marked by a result of +inf.
    """
    examples, variables = inputs.shape
    first_gate, gates = 2 * variables + 2, len(starts) - 1
    values = _table(first_gate + gates)
    slopes = _table(first_gate + gates if gradients.size else 0)
    signs = np.empty(LANES)
    values[0], values[1] = 0.0, 1.0
    left_over = False
    for base in range(0, examples, LANES):
        used = min(LANES, examples - base)
        for variable in range(variables):
            true = 2 * variable + 2
            for lane in range(LANES):
                example = base + min(lane, used - 1)
                signs[lane] = inputs[example, variable]
                values[true, lane] = odds[example, variable]
            if logits:
                for lane in range(LANES):
                    likelier = 1 / (1 + values[true, lane])
                    rarer = values[true, lane] * likelier
                    values[true, lane] = likelier if signs[lane] >= 0 else rarer
                    values[true + 1, lane] = rarer if signs[lane] >= 0 else likelier
            else:
                for lane in range(LANES):
                    values[true + 1, lane] = 1 - values[true, lane]
        for gate in range(gates):
            node = first_gate + gate
            for lane in range(LANES):
                values[node, lane] = 0.0
            for k in range(starts[gate], starts[gate + 1]):
                _add_product(values, node, values, left[k], values, right[k])
        underflow = False
        for index, root in enumerate(roots):
            for lane in range(used):
                underflow |= root != 0 and values[root, lane] < _SAFE
                results[base + lane, index] = np.log(1.0 if values[root, lane] > 1 else values[root, lane])
        if underflow:
            results[base, 0] = np.inf
            left_over = True
        if underflow or not gradients.size:
            continue
        slopes.reshape(-1)[:] = 0.0
        for index, root in enumerate(roots):
            for lane in range(used if root else 0):
                slopes[root, lane] += seeds[base + lane, index] / values[root, lane]
        for gate in range(gates - 1, -1, -1):
            node = first_gate + gate
            for k in range(starts[gate], starts[gate + 1]):
                _add_product(slopes, left[k], slopes, node, values, right[k])
                _add_product(slopes, right[k], slopes, node, values, left[k])
        for lane in range(used):
            for variable in range(variables):
                true = 2 * variable + 2
                chain = values[true, lane] * values[true + 1, lane] if logits else 1.0
                gradients[base + lane, variable] = chain * (slopes[true, lane] - slopes[true + 1, lane])
    return left_over


@_kernel
def evaluate_wide(
    starts: Indices,
    left: Indices,
    right: Indices,
    roots: Indices,
    inputs: Floats,
    odds: Floats,
    logits: bool,
    seeds: Floats,
    results: Floats,
    gradients: Floats,
) -> None:
    """Finish the tiles that `evaluate` left. It is apart so that it is compiled only if it is ever needed."""
    examples, variables = inputs.shape
    first_gate, gates = 2 * variables + 2, len(starts) - 1
    values = np.empty((first_gate + gates, 2, LANES))
    slopes = np.empty((first_gate + gates if gradients.size else 0, 2, LANES))
    for base in range(0, examples, LANES):
        if results[base, 0] != np.inf:
            continue
        used = min(LANES, examples - base)
        _clear(values)
        values[1, 0], values[1, 1] = 1.0, 0.0
        for variable in range(variables):
            true = 2 * variable + 2
            for lane in range(used):
                given, ratio = inputs[base + lane, variable], odds[base + lane, variable]
                likelier, rarer, exponent = given, 1 - given, 0.0
                if logits:
                    likelier = 1 / (1 + ratio)
                    rarer = ratio * likelier
                    if ratio < _SAFE:
                        bits = -abs(given) / _LN2
                        exponent = np.floor(bits)
                        rarer = 2.0 ** (bits - exponent) if bits > -np.inf else 0.0
                swap = int(logits and given < 0)
                values[true + swap, 0, lane], values[true + swap, 1, lane] = likelier, 0.0
                values[true + 1 - swap, 0, lane], values[true + 1 - swap, 1, lane] = rarer, exponent
        for node in range(first_gate + gates):
            if node >= first_gate:
                for k in range(starts[node - first_gate], starts[node - first_gate + 1]):
                    _add_wide_product(values, node, values, left[k], values, right[k])
            _normalise(values, node)
        _clear(slopes)
        for index, root in enumerate(roots):
            for lane in range(used):
                mantissa, exponent = values[root, 0, lane], values[root, 1, lane]
                logarithm = np.log(mantissa) + exponent * _LN2
                results[base + lane, index] = 0.0 if logarithm > 0 else logarithm
                if gradients.size and mantissa != 0 and seeds[base + lane, index] != 0:
                    slopes[root, 0, lane] += seeds[base + lane, index] / mantissa
                    slopes[root, 1, lane] = -exponent
        if not gradients.size:
            continue
        for node in range(first_gate + gates - 1, first_gate - 1, -1):
            _normalise(slopes, node)
            for k in range(starts[node - first_gate], starts[node - first_gate + 1]):
                _add_wide_product(slopes, left[k], slopes, node, values, right[k])
                _add_wide_product(slopes, right[k], slopes, node, values, left[k])
        for variable in range(variables):
            true = 2 * variable + 2
            for lane in range(used):
                chain = values[true, 0, lane] * values[true + 1, 0, lane] if logits else 1.0
                shift = values[true, 1, lane] + values[true + 1, 1, lane] if logits else 0.0
                rise = slopes[true, 0, lane] * _power_of_two(slopes[true, 1, lane] + shift)
                fall = slopes[true + 1, 0, lane] * _power_of_two(slopes[true + 1, 1, lane] + shift)
                gradients[base + lane, variable] = chain * (rise - fall)


@_kernel
def _clear(numbers: Floats) -> None:
    for node in range(len(numbers)):
        for lane in range(LANES):
            numbers[node, 0, lane], numbers[node, 1, lane] = 0.0, -np.inf


@_kernel
def most_probable(
    starts: Indices, left: Indices, right: Indices, root: int, logits: Floats, models: Floats
) -> None:
    """Fill each row of `models` with the likeliest model of a satisfiable root, as zeros and ones."""
    examples, variables = logits.shape
    first_gate, gates = 2 * variables + 2, len(starts) - 1
    scores = np.zeros(first_gate + gates)
    choices = np.empty(gates, np.int64)
    pending = np.empty(gates + 2, np.int64)
    for example in range(examples):
        for variable in range(variables):
            logit = logits[example, variable]
            scores[2 * variable + 2], scores[2 * variable + 3] = min(logit, 0.0), min(-logit, 0.0)
            models[example, variable] = logit >= 0
        for gate in range(gates):
            best, choices[gate] = -np.inf, starts[gate]
            for k in range(starts[gate], starts[gate + 1]):
                if scores[left[k]] + scores[right[k]] > best:
                    best, choices[gate] = scores[left[k]] + scores[right[k]], k
            scores[first_gate + gate] = best
        pending[0], waiting = root, 1
        while waiting:
            waiting -= 1
            node = pending[waiting]
            if node >= first_gate:
                k = choices[node - first_gate]
                pending[waiting], pending[waiting + 1] = left[k], right[k]
                waiting += 2
            elif node >= 2:
                models[example, node // 2 - 1] = node % 2 == 0
