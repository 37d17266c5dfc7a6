"""Hot loops are written once over flat arrays: small jobs interpret them, large ones pay for numba."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


@cache
def compiled(kernel: F) -> F:
    import numba

    return numba.njit(cache=True)(kernel)  # type: ignore[no-any-return]
