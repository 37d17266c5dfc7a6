"""Claims on trained feed-forward networks. With its inputs held, such a network has a limit state for each."""

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.theory import Claim, Theory

KINDS = {
    "converges": Kind("converges"),
    "classifier": Kind("classifier", required=("output", "formula"), optional=("onto",)),
    "neural-model": Kind("encodes"),
    "semantic-encoding": Kind("encodes"),
    "entails": Kind("encodes", required=("formula",)),
    "equivalent": Kind("equivalent", required=("other",), optional=("tolerance", "other_threshold")),
}


def applies(theory: Theory, claim: Claim) -> bool:
    knowledge = theory.stated_knowledge
    if not getattr(theory.network, "is_feedforward", False):  # its class would import numpy
        return False
    if claim.kind in ("neural-model", "semantic-encoding"):
        return isinstance(knowledge, BooleanKnowledge)
    return claim.kind in ("converges", "equivalent") or knowledge is None or knowledge.two_valued
