from math import lcm
from typing import Any

from nesyformal.circuit.stepper import Stepper
from nesyformal.claims.stochastic import cycle_average, gibbs
from nesyformal.claims.stochastic.fidelity import chain_of, exact_value, judge_neural_model, neural_model
from nesyformal.claims.stochastic.measurement import Measurement, as_finite
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.errors import Undecided
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.search.dispatch import search_derived
from nesyformal.search.finite.hunt import shapes_of
from nesyformal.theory import Claim

_MAX_UNROLLING = 1_000


def search(context: Context, claim: Claim) -> dict[str, Any]:
    argument: dict[str, Any] = {}
    try:
        with allow(seconds_left() / 2):
            found = search_derived(context, neural_model(context, claim))
            if judge_neural_model(context, claim, found).counterexample is None:
                return {"neural-model": found}
            argument["neural-model"] = found
    except Undecided:
        if not as_finite(context.theory).reading.never_empty:
            raise
    stochastic = isinstance(context.theory.network, StochasticNetwork)
    shapes = "" if stochastic else shapes_of(context)
    measured = Measurement.of(context, claim, shapes)
    return {
        **argument,
        "shapes": shapes,
        "average": _of_chain(measured) if stochastic else _of_cycles(measured),
    }


def _of_chain(measured: Measurement) -> dict[str, Any]:
    if gibbs.is_gibbs(measured.network):
        if len(measured.members) <= gibbs.MAX_LISTED_NEURONS:
            return {"gibbs": True}
        return {"gibbs": True, "circuit": _compiled(measured, *gibbs.weighted_formula(measured)[:2])}
    if exact_value(measured) is not None:
        return {}
    from nesyformal.search.stochastic.linear_systems import approximate

    return approximate(chain_of(measured), measured.is_good)


def _of_cycles(measured: Measurement) -> dict[str, Any]:
    if len(measured.bits) <= cycle_average.MAX_LISTED_BITS:
        return {}
    circuit, depth, period = measured.circuit, 0, 1
    stepper = Stepper(circuit, measured.bits, measured.nexts)
    first = measured.system.at(measured.bits, cycle_average.first_state(measured))
    while (start := solver_for(circuit).find(cycle_average.unsettled(measured, depth, period))) is not None:
        states, entry = stepper.orbit(bytes(circuit.evaluate(first, start)))
        depth, period = max(depth, entry), lcm(period, len(states) - entry)
        if depth + period > _MAX_UNROLLING:
            raise Undecided(f"runs take over {_MAX_UNROLLING:,} updates to repeat; try a smaller network")
    roots = cycle_average.good_in_turn(measured, depth, period)
    return {"depth": depth, "period": period, "circuit": _compiled(measured, roots, measured.bits)}


def _compiled(measured: Measurement, roots: list[int], inputs: list[int]) -> dict[str, object]:
    from nesyformal.compilation.compiler import Options, compile_circuit

    return compile_circuit(measured.circuit, roots, inputs, options=Options(progress=False)).to_json()
