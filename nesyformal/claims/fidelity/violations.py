"""The number of inputs on which `neural-model`, `entails` or `classifier` fails."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from nesyformal.claims.feedforward import classifier
from nesyformal.claims.feedforward.subject import validate_subject
from nesyformal.claims.fidelity.options import Measured
from nesyformal.claims.fidelity.probabilistic import ONE_RUN, ROUNDING
from nesyformal.claims.fidelity.scales import Scales
from nesyformal.claims.fidelity.tally import replayed, tally
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.logic.formula import Formula
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.logic.propositional import Propositional
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import Result, Verdict
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)
    assert isinstance(theory.network, FeedForward)
    real, allowed = theory.network.inputs.real, claim.options.get("at_most", 0)
    if any(box.lower[k] < box.upper[k] for box in theory.network.domain.boxes for k in real):
        raise InputError("real inputs cannot be counted", 'claim `fidelity` with outputs = "thresholded"')
    if type(allowed) is not int or allowed < 0:
        raise InputError(f"at_most is {allowed}", "give a number of inputs, 0 or more")
    if "formula" in claim.options:
        theory.formula(claim.options["formula"])
    if "output" in claim.options:
        if "formula" not in claim.options:
            raise InputError("`output` has no `formula` to equal", "add that key")
        classifier.validate(theory, claim)


def scales_of(context: Context, claim: Claim) -> Scales:
    knowledge = context.theory.knowledge
    if "formula" in claim.options:
        formula = context.theory.formula(claim.options["formula"])
        if "output" in claim.options:
            formula = Formula.join("iff", [Formula.atom(claim.options["output"]), formula])
        knowledge = Propositional([formula])
    assert isinstance(knowledge, BooleanKnowledge)
    return context.once(("scales", claim), lambda: Scales(context, knowledge))


def inputs_per_mass(scales: Scales) -> Fraction:
    inputs = scales.subject.network.inputs
    return scales.unit * (1 if inputs.rows else 2 ** (len(inputs.boolean) - len(inputs.grouped)))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    scales, allowed = scales_of(context, claim), claim.options.get("at_most", 0)
    found, unit = tally(context, scales, argument), inputs_per_mass(scales)
    scales.subject.example(argument)
    least, most, total = found.bad * unit, (found.admitted - found.good) * unit, found.admitted * unit
    amount = f"{int(least):,}" if least == most else f"between {int(least):,} and {int(most):,}"
    reason = (
        f"it fails on {amount} of {int(total):,} {'rows' if scales.subject.network.inputs.rows else 'inputs'}"
    )
    verdict: Verdict = "refuted" if least > allowed else "proved" if most <= allowed else "unknown"
    if verdict == "unknown":
        reason += "; " + (ROUNDING if found.listed else "try a larger --timeout")
    result = Measured(
        verdict, reason, value=found.plain[1] * unit if found.plain else None, lower=least, upper=most
    )
    if found.plain and least < most:
        result.notes = [ONE_RUN]
    if verdict == "refuted":
        result.counterexample = replayed(scales, found.flat, argument["witness"] or found.witness)
    return scales.subject.qualified(result)
