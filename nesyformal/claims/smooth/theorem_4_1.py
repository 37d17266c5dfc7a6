"""Theorem 4.1 for a banded network. Only two of its parts speak of the real values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal.claims.finite import theorem_4_1
from nesyformal.claims.smooth import band, converges, one_step, signs
from nesyformal.claims.smooth.decoding import Decoder
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.results import Result, all_of
from nesyformal.theory import Claim, Theory

REAL_PARTS = {"N converges": converges.judge, "one-step": one_step.judge}


def validate(theory: Theory, claim: Claim) -> None:
    band.validate(theory, claim)
    one_step.validate(theory, claim)
    if theory.encoding.aggregation != "union":
        raise InputError(
            "Theorem 4.1 holds only for union", "remove `aggregation`, or claim semantic-encoding"
        )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    elsewhere = {name: {"undecided": ""} for name in REAL_PARTS}
    parts = []
    for part in theorem_4_1.judge(signs.sign_context(context), claim, {**argument, **elsewhere}).parts:
        if part.claim in REAL_PARTS:
            stored = argument[part.claim]
            undecided = "undecided" in stored
            judge_part = REAL_PARTS[part.claim]
            own = (
                Result("unknown", stored["undecided"])
                if undecided
                else judge_part(context, Claim(part.claim.removeprefix("N ")), stored)
            )
            part = replace(own, claim=part.claim, assumptions=())
        parts.append(part)
    result = all_of(
        parts, "its preconditions and premise hold of the signs, so the network is a semantic encoding"
    )
    return replace(result, assumptions=Decoder.of(context).assumptions())
