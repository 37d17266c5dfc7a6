from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nesyformal.claims.finite.one_step import program_of
from nesyformal.claims.smooth.decoding import Decoder, network_of
from nesyformal.claims.smooth.one_step import failure_at
from nesyformal.clock import allow, check_time, seconds_left
from nesyformal.context import Context
from nesyformal.errors import Undecided
from nesyformal.search.finite.hunt import up_to
from nesyformal.search.smooth.band import band_advice, is_invariant, not_invariant, search_signs
from nesyformal.theory import Claim

_BATCHES = 4
_MAX_ATTEMPTS = 64


def search(context: Context, claim: Claim) -> dict[str, Any]:
    if is_invariant(context):
        return search_signs(context, claim)
    if starts := up_to(
        claim.counterexamples, _failing_starts(context, claim.counterexamples + _MAX_ATTEMPTS)
    ):
        return {"starts": starts}
    if network_of(context.theory).band is not None:
        raise not_invariant(context)
    raise Undecided(f"no state was found that breaks it, but a proof needs a band; {band_advice(context)}")


def _failing_starts(context: Context, attempts: int) -> Iterator[list[str]]:
    from nesyformal.search.smooth.runs import Runs

    runs, decoder, program = Runs.of(context), Decoder.of(context), program_of(context.theory)
    derived: dict[bytes, list[bool]] = {}
    reported = set()
    for starts in _batches(context):
        ends = starts
        for _ in range(runs.network.steps):
            ends = runs.arrays.update(ends)
        for start, before, after in zip(starts, runs.truths(starts), runs.truths(ends)):
            check_time("trying states")
            if (key := before.tobytes()) not in derived:
                consequences = program.consequences(
                    decoder.always | dict(zip(decoder.atoms, before.tolist()))
                )
                lost = any(map(consequences.__getitem__, decoder.always))
                derived[key] = [] if lost else list(map(consequences.__getitem__, decoder.atoms))
            if derived[key] != after.tolist() and key not in reported:
                if failure_at(context, stored := runs.stored(start)):
                    reported.add(key)
                    yield stored
                if not (attempts := attempts - 1):
                    return


def _batches(context: Context) -> Iterator[Any]:
    """Random states, and then those where the likeliest signs depart from T_P, which may be very rare."""
    import numpy

    from nesyformal.search.smooth.runs import Runs

    runs = Runs.of(context)
    yield from map(runs.starts, range(_BATCHES))
    suspects = []
    if runs.network.band is not None:
        with suppress(Undecided), allow(seconds_left() / 2):
            suspects = search_signs(context, Claim("one-step", counterexamples=4))["signs"].get("states", [])
    for signs in suspects:
        yield runs.placed(numpy.tile(numpy.array(signs, bool), (16, 1)))
