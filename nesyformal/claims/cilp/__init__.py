"""The claim on the CILP construction itself, which needs no network."""

from nesyformal.catalogue import Kind
from nesyformal.theory import Claim, Theory

KINDS = {"cilp-conditions": Kind("conditions", optional=("max_body", "max_clauses", "weight_factor"))}


def applies(theory: Theory, claim: Claim) -> bool:
    return True
