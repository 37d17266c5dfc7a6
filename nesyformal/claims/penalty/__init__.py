"""Claims on penalty knowledge, and on the energy of a symmetric network."""

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.theory import Claim, Theory

KINDS = {
    "neural-model": Kind("encodes"),
    "semantic-encoding": Kind("encodes"),
    "weak-encoding": Kind("encodes"),
    "fidelity": Kind(
        "encodes", required=("at_least",), optional=("initial", "outputs", "groups", "tolerance")
    ),
    "entails": Kind("entails", required=("formula",)),
    "least-penalty": Kind("least_penalty", optional=("at_most",)),
    "global-minima": Kind("global_minima", optional=("every",)),
}


def applies(theory: Theory, claim: Claim) -> bool:
    knowledge = theory.stated_knowledge
    if claim.kind == "global-minima":
        return theory.network is not None
    if knowledge is None or knowledge.logic != "penalty" or isinstance(knowledge, BooleanKnowledge):
        return False
    return claim.kind == "least-penalty" or (theory.network is None) == (claim.kind == "entails")
