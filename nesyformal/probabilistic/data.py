"""The examples that a claim is about: arrays and symbols by the query's variables."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nesyformal.errors import InputError
from nesyformal.probabilistic.bindings import Bindings
from nesyformal.tensor.graph import Array


def float_array(name: str, value: Any) -> Array:
    """As a network gets it: in float32."""
    plain = value.detach().cpu().float() if hasattr(value, "detach") else value
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(plain).astype(np.float32)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{name} is not an array of numbers", "give rows of one length") from None
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} is empty, or holds NaN or a number too large", "give finite numbers")
    return array


def examples(data: Any) -> Bindings:
    """As `NeuralProgram` reads a batch, except that a list of rows or of decimals is an array. Rows are flat."""
    if not isinstance(data, Mapping):
        raise InputError("`data` is not a table", "give a list or an array for each variable of the query")
    bindings = Bindings.of_batch(
        {name: float_array(name, value) if _is_numeric(value) else value for name, value in data.items()}
    )
    for name, array in bindings.arrays.items():
        rows = float_array(name, array).reshape(len(array), -1)
        bindings.arrays[name] = np.broadcast_to(rows, (bindings.batch, rows.shape[1]))
    return bindings


def _is_numeric(value: Any) -> bool:
    return isinstance(value, list) and any(
        not isinstance(item, int | str) and not hasattr(item, "ndim") for item in value
    )
