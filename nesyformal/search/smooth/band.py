"""Looks for a way out of the band. Where there is none, the finite search runs on the signs."""

from contextlib import suppress
from typing import Any

from nesyformal.claims.smooth.band import leak_at, leaks, source_inputs, windows_of
from nesyformal.claims.smooth.decoding import network_of
from nesyformal.claims.smooth.signs import sign_context
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.errors import InputError, Undecided
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.search.dispatch import search_derived
from nesyformal.theory import Claim, Theory

_USUAL_BANDS = ("0.1", "0.3", "0.5", "0.6", "0.7", "0.8", "0.9", "0.95", "0.99", "0.999")


def search(context: Context, claim: Claim | None = None) -> dict[str, Any]:
    circuit, candidates = context.circuit, leaks(context)
    found = solver_for(circuit).find(circuit.any_of(candidates.values()))
    if found is None:
        return {}
    position = list(candidates)[circuit.evaluate(list(candidates.values()), found).index(1)]
    unit = windows_of(context)[position]
    assert unit is not None
    return {
        "neuron": position,
        "signs": [found.get(node, 0) for node in source_inputs(context, len(unit.weights))],
    }


def leak_of(context: Context) -> dict[str, Any]:
    return context.once("leak", lambda: search(context))


def is_invariant(context: Context) -> bool:
    return network_of(context.theory).band is not None and not leak_of(context)


def search_signs(context: Context, claim: Claim) -> dict[str, Any]:
    return {"signs": search_derived(sign_context(context), claim)}


def not_invariant(context: Context) -> Undecided:
    leak = leak_of(context)
    why = leak_at(context, leak["neuron"], leak["signs"]).broken[0]
    return Undecided(
        f"the band is not invariant ({why}), and no run was found that breaks the claim; "
        + band_advice(context)
    )


def band_advice(context: Context) -> str:
    """Only advice: the band limits the proof, so the theory has to declare it."""
    network = network_of(context.theory)
    for band in _USUAL_BANDS:
        with suppress(InputError):  # the band does not suit some neuron's range
            banded = SmoothNetwork(network.neurons, slope=network.slope, band=band, ranges=network.declared)
            if not search(Context(Theory(banded), context.require)):
                return f"set `band = {band}` under [network], which is invariant"
    return "no usual band is invariant, so use larger weights or a steeper slope"
