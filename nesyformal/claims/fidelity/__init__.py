"""How far a trained feed-forward network is from being a neural model."""

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.theory import Claim, Theory

KINDS = {
    "fidelity": Kind("fidelity", required=("at_least",), optional=("outputs", "groups", "tolerance")),
    "violations": Kind("violations", optional=("at_most", "output", "formula")),
}


def applies(theory: Theory, claim: Claim) -> bool:
    knowledge = theory.stated_knowledge
    if not getattr(theory.network, "is_feedforward", False):
        return False
    if claim.kind == "violations" and "formula" in claim.options:
        return knowledge is None or knowledge.two_valued
    fuzzy = claim.kind == "fidelity" and knowledge is not None and knowledge.logic == "fuzzy"
    return fuzzy or isinstance(knowledge, BooleanKnowledge)
