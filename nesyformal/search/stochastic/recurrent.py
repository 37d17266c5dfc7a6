"""Chooses how to describe X_P,inf."""

from collections.abc import Iterator
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.claims.stochastic.moves import MAX_LISTED_NEURONS, Escapes, Moves
from nesyformal.claims.stochastic.recurrent import not_always_free, not_layered
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.search.stochastic.traps import traps

_FEW_ESCAPES = 300
_MANY_ESCAPES = 1_000  # more cost more than a table


def descriptions(context: Context, partial: bool = True) -> Iterator[dict[str, Any]]:
    """The cheapest first. The last is all of X_P,inf; if `partial`, parts of it may come before."""
    moves = Moves.of(context)
    listable = len(moves.bits) <= MAX_LISTED_NEURONS
    if moves.descends:
        escapes = _closed_escapes(moves, _MANY_ESCAPES if listable else _FEW_ESCAPES)
        if escapes is not None:
            yield {"method": "escapes", "escapes": escapes}
            return
    else:
        for method, exception in (("everywhere", not_always_free), ("layered", not_layered)):
            if solver_for(context.circuit).find(exception(moves)) is None:
                yield {"method": method}
                return
    if partial and not listable:
        yield from traps(moves)
        yield {"method": "fixed"}
    if moves.descends and not listable:
        yield {"method": "escapes", "escapes": _closed_escapes(moves, None)}
    else:
        yield {"method": "table"}


def _closed_escapes(moves: Moves, most: int | None) -> list[tuple[int, int]] | None:
    """Shortest first. An escape only removes states, so each needs looking at once."""
    if all(free == FALSE for free in moves.free):
        return []
    from nesyformal.engines.sat import Sat

    escapes, sat = Escapes(moves), Sat(moves.circuit)
    for literal in escapes.literals:
        sat.assert_any([-literal])

    def possible(literal: int) -> bool:
        return literal != FALSE and (literal == TRUE or bool(sat.solve([literal])))

    tying = {position for position, free in enumerate(moves.free) if possible(free)}
    extensions: list[tuple[int, int]] = []
    for number, _ in enumerate(escapes.literals):
        for position, literal in escapes.approaches(number, tying).items():
            if possible(literal):
                extensions.append((position, number))
                sat.assert_any([-escapes.extend(position, number)])
        if most is not None and len(extensions) > most:
            return None
    return extensions
