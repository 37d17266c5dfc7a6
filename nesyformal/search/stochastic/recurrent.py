"""Chooses how to describe X_P,inf."""

from collections import deque
from collections.abc import Iterator
from itertools import islice, product
from math import inf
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
    runs = traps(moves) if partial and not listable else iter(())
    if moves.descends:
        if moves.network.ties == "random":
            yield from filter(None, islice(runs, 1))
        if escapes := _closed_escapes(moves, _MANY_ESCAPES if listable else _FEW_ESCAPES):
            yield escapes
            return
    else:
        for method, exception in (("everywhere", not_always_free), ("layered", not_layered)):
            if solver_for(context.circuit).find(exception(moves)) is None:
                yield {"method": method}
                return
    if listable:
        yield {"method": "table"}
        return
    yield from filter(None, islice(runs, 1))
    if moves.descends and (escapes := _closed_escapes(moves, _FEW_ESCAPES + 2 * len(moves.bits), deep=True)):
        yield escapes
        return
    if partial:
        yield from filter(None, runs)
        yield {"method": "fixed"}
    yield (moves.descends and _closed_escapes(moves, inf)) or {"method": "table"}


def _closed_escapes(moves: Moves, most: float, deep: bool = False) -> dict[str, Any] | None:
    """An escape only removes states, so each approach to it needs looking at once.

    Short escapes are the most general. `deep` follows one to its end first, which clears a long plateau with few.
    """
    tying = {position for position, free in enumerate(moves.free) if free != FALSE}
    if not tying:
        return {"method": "escapes", "escapes": [], "tying": []}
    from nesyformal.engines.sat import Sat

    escapes, sat = Escapes(moves), Sat(moves.circuit)
    for literal in escapes.literals:
        sat.assert_any([-literal])

    def possible(literal: int) -> bool:
        return literal != FALSE and (literal == TRUE or bool(sat.solve([literal])))

    def prune() -> None:
        tying.difference_update(
            [position for position in sorted(tying) if not possible(moves.free[position])]
        )

    prune()
    extensions: list[tuple[int, int]] = []
    pending = deque((position, number) for number, own in enumerate(escapes.reads) for position in own)
    misses = 0
    while pending and tying:
        position, number = pending.pop() if deep else pending.popleft()
        if position not in tying:
            continue
        if possible(escapes.approach(position, number)):
            extensions.append((position, number))
            sat.assert_any([-escapes.extend(position, number)])
            pending.extend(product(escapes.reads[-1], [len(escapes.reads) - 1]))
            if len(extensions) > most:
                return None
        elif (misses := misses + 1) % (4 * len(moves.bits)) == 0:
            prune()
    prune()
    return {"method": "escapes", "escapes": extensions, "tying": sorted(tying)}
