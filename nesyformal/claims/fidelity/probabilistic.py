"""Fid_prob (Definition 3.8): the probability that the state is a model, from uniformly drawn inputs."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from nesyformal.claims.feedforward.subject import validate_subject
from nesyformal.claims.fidelity.options import fidelity_result, graded_outputs, output_groups, unit_option
from nesyformal.claims.fidelity.scales import BAD, Scales
from nesyformal.claims.fidelity.tally import replayed, tally
from nesyformal.compilation.flat import FALSE
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory

ROUNDING = 'the rest is rounding; move the threshold of the claim, or set arithmetic = "exact"'
ONE_RUN = "the value is that of one float32 run of the model; the bounds hold for every run"


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)
    assert isinstance(theory.network, FeedForward)
    output_groups(theory.network, claim)
    if theory.encoding.aggregation != "union":
        raise InputError("Fid_prob is defined for union only", "remove `aggregation`")


def scales_of(context: Context, claim: Claim) -> Scales:
    network, knowledge = context.theory.network, context.theory.knowledge
    assert isinstance(network, FeedForward) and isinstance(knowledge, BooleanKnowledge)
    reading = (
        graded_outputs(network, claim),
        output_groups(network, claim),
        claim.options.get("outputs") == "logits",
    )
    return context.once(("scales", claim), lambda: Scales(context, knowledge, *reading))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    scales = scales_of(context, claim)
    found, subject = tally(context, scales, argument), scales.subject
    if not found.admitted:
        raise InputError("the inputs that meet `assume` have probability 0", "loosen it")
    lower, upper = found.good / found.admitted, 1 - found.bad / found.admitted
    if found.flat.roots[BAD] == FALSE:  # so there is nothing for rounding to lose
        lower = upper = Fraction(1)
    subject.example(argument)
    doubt = ROUNDING if found.listed else "try a larger --timeout"
    result = fidelity_result(unit_option(claim, "at_least"), lower, upper, doubt)
    if result.value is None and found.plain and found.plain[2]:
        result.value = Fraction(found.plain[0], found.plain[2])
        result.notes = [ONE_RUN]
    if result.verdict == "refuted":
        result.counterexample = replayed(scales, found.flat, argument["witness"] or found.witness)
    subject.qualified(result)
    reading = (
        "each output is true with the probability that it gives"
        if scales.output_of
        else "outputs are thresholded"
    )
    reading += "; those of a group sum to 1, and one is drawn" * bool(scales.output_groups)
    result.assumptions = [*result.assumptions, "inputs are drawn uniformly", reading]
    return result
