"""Fid_prob (Definition 3.8): the long-run share of time for which i(x) ⊆ M_L.

The paper asks for a unique limiting distribution. This is the time average from an initial distribution, which
always exists, and equals the paper's value when that does.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from nesyformal import catalogue
from nesyformal.claims.stochastic import cycle_average, gibbs
from nesyformal.claims.stochastic.initial import masses, read_initial
from nesyformal.claims.stochastic.measurement import Interval, Measurement, as_finite
from nesyformal.claims.stochastic.verdict import compared, required_fidelity
from nesyformal.context import Context
from nesyformal.errors import InputError, confirm
from nesyformal.networks.base import FiniteDynamics
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory

if TYPE_CHECKING:
    from nesyformal.claims.stochastic.chain import Chain


def validate(theory: Theory, claim: Claim) -> None:
    required_fidelity(claim)
    if theory.encoding.aggregation != "union":
        raise InputError("probabilistic fidelity is defined only for union", 'use aggregation = "union"')
    finite = as_finite(theory)
    assert isinstance(finite.network, FiniteDynamics)
    finite.reading.check_two_valued()
    read_initial(claim.options.get("initial", {}), finite.network.names, finite.network.values)


def neural_model(context: Context, claim: Claim) -> Claim:
    """When it holds the fidelity is 1, and otherwise it gives a state to show."""
    return context.once(
        ("neural-model", claim), lambda: Claim("neural-model", counterexamples=claim.counterexamples)
    )


def judge_neural_model(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    passed = neural_model(context, claim)
    return catalogue.judge_of(context.theory, passed).judge(context, passed, argument)  # type: ignore[no-any-return]


def chain_of(measured: Measurement) -> "Chain":
    from nesyformal.claims.stochastic.chain import Chain

    network = measured.network
    assert isinstance(network, StochasticNetwork)
    return measured.context.once(("chain", measured), lambda: Chain(network, measured.members))


def exact_value(measured: Measurement) -> Fraction | None:
    def solve() -> Fraction | None:
        from nesyformal.claims.stochastic.exact_average import NotExact, exact_average

        try:
            return exact_average(
                chain_of(measured), measured.is_good, *masses(measured.initial, measured.members)
            )
        except NotExact:
            return None

    return measured.context.once(("exact average", measured), solve)


def _average(measured: Measurement, argument: Mapping[str, Any]) -> Interval:
    counted = "circuit" in argument
    if not isinstance(measured.network, StochasticNetwork):
        value = cycle_average.by_counting(measured, argument) if counted else cycle_average.by_table(measured)
        return value, value
    if argument.get("gibbs"):
        return gibbs.by_counting(measured, argument) if counted else gibbs.by_table(measured)
    if "relative_values" in argument:
        from nesyformal.claims.stochastic.enclosure import enclosure

        return enclosure(
            chain_of(measured), measured.is_good, *masses(measured.initial, measured.members), argument
        )
    solved = exact_value(measured)
    confirm(solved is not None, "the time average has no exact value within the limits")
    assert solved is not None
    return solved, solved


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    network, uniform = context.theory.network, "initial" not in claim.options
    model = (
        judge_neural_model(context, claim, argument["neural-model"]) if "neural-model" in argument else None
    )
    if model:
        return replace(model, reason="the fidelity is 1: the network is a neural model", value=Fraction(1))
    if model is None:
        confirm(as_finite(context.theory).reading.never_empty, "nothing shows that M_N is not empty")
    elif model.counterexample is None:  # M_N is empty, and the paper's value would be 1
        return model
    low, high = _average(Measurement.of(context, claim, argument["shapes"]), argument["average"])
    result = compared(max(low, Fraction(0)), min(high, Fraction(1)), required_fidelity(claim))
    reaches_non_model = uniform and model is not None
    if result.verdict == "unknown" and reaches_non_model and required_fidelity(claim) == 1:
        result = replace(
            result, verdict="refuted", reason="the fidelity is below 1: the network is no neural model"
        )
    if result.verdict == "refuted" and model is not None and uniform:
        result.counterexample, result.more_counterexamples = model.counterexample, model.more_counterexamples
    start = "the first state is uniformly random" if uniform else "the first state is drawn from `initial`"
    result.assumptions = [start, *(network.assumptions() if isinstance(network, StochasticNetwork) else ())]
    result.arithmetic = "exact" if low == high else "float64 with bounded error"
    return result
