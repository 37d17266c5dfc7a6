"""Claims on deterministic networks with finitely many states, and knowledge in a two-valued logic."""

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.base import FiniteDynamics
from nesyformal.theory import Claim, Theory

KINDS = {
    "converges": Kind("converges"),
    "neural-model": Kind("encodes"),
    "semantic-encoding": Kind("encodes"),
    "entails": Kind("encodes", required=("formula",)),
    "classifier": Kind("classifier", required=("output", "formula")),
    "one-step": Kind("one_step"),
    "theorem-4.1": Kind("theorem_4_1"),
}


def applies(theory: Theory, claim: Claim) -> bool:
    knowledge = theory.stated_knowledge
    if not isinstance(theory.network, FiniteDynamics):
        return False
    if claim.kind in ("one-step", "theorem-4.1"):
        return knowledge is not None and knowledge.logic == "program"
    if claim.kind in ("entails", "classifier"):
        return knowledge is None or knowledge.two_valued
    return claim.kind == "converges" or isinstance(knowledge, BooleanKnowledge)
