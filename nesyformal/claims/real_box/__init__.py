"""Claims on first-order sentences over a box of real points. They rest on z3."""

from nesyformal.catalogue import Kind
from nesyformal.theory import Claim, Theory

KINDS = {"neural-model": Kind("encodes"), "entails": Kind("encodes", required=("formula",))}


def applies(theory: Theory, claim: Claim) -> bool:
    return theory.stated_knowledge is not None and theory.stated_knowledge.logic == "real-first-order"
