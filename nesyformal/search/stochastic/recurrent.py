"""Chooses how to describe X_P,inf."""

from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.claims.stochastic.moves import Escapes, Moves
from nesyformal.claims.stochastic.recurrent import not_always_free
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for

MAX_LISTED_NEURONS = 20


def describe(context: Context, most_escapes: int | None = None) -> dict[str, Any] | None:
    """None if a description needs more than `most_escapes`, or a table that would be too large."""
    moves = Moves.of(context)
    listable = len(moves.bits) <= MAX_LISTED_NEURONS
    if moves.descends:
        escapes = _closed_escapes(moves, most_escapes or (1_000 if listable else None))
        if escapes is not None:
            return {"method": "escapes", "escapes": escapes}
    elif solver_for(context.circuit).find(not_always_free(moves)) is None:
        return {"method": "everywhere"}
    return {"method": "table"} if listable or most_escapes is None else None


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
