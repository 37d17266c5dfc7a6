"""Claims on recurrent networks with real neurons: by the signs of a band, or by boxes that trap every run."""

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.base import FiniteDynamics
from nesyformal.theory import Claim, Theory

KINDS = {
    "band-invariant": Kind("band"),
    "converges": Kind("converges"),
    "neural-model": Kind("encodes"),
    "semantic-encoding": Kind("encodes"),
    "entails": Kind("encodes", required=("formula",)),
    "one-step": Kind("one_step"),
    "theorem-4.1": Kind("theorem_4_1"),
}


def applies(theory: Theory, claim: Claim) -> bool:
    if theory.network is None or isinstance(theory.network, FiniteDynamics):
        return False
    from nesyformal.networks.smooth import SmoothNetwork

    knowledge = theory.stated_knowledge
    if not isinstance(theory.network, SmoothNetwork) or (knowledge and knowledge.logic == "real-first-order"):
        return False
    if claim.kind in ("one-step", "theorem-4.1"):
        return knowledge is not None and knowledge.logic == "program"
    if claim.kind == "entails":
        return knowledge is None or knowledge.two_valued
    return claim.kind in ("converges", "band-invariant") or isinstance(knowledge, BooleanKnowledge)
