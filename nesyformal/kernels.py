"""Hot loops are written once over flat arrays: small jobs interpret them, large ones pay for numba."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


@cache
def compiled(kernel: F, **options: Any) -> F:
    import numba

    try:
        return numba.njit(cache=True, **options)(kernel)  # type: ignore[no-any-return]
    except RuntimeError:  # there is no folder to cache it in, as in a read-only container
        return numba.njit(**options)(kernel)  # type: ignore[no-any-return]
