"""With its inputs held, a network without cycles is at a fixed point once every layer has updated."""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.feedforward.subject import subject_of, validate_subject
from nesyformal.context import Context
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    subject = subject_of(context)
    subject.example(argument)
    return subject.qualified(Result("proved", f"the network has no cycle, so it settles {subject.scope()}"))
