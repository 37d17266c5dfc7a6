"""Claims on asynchronous and stochastic networks (Definition 3.5), and Fid_prob (Definition 3.8)."""

import sys

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.base import FiniteDynamics
from nesyformal.theory import Claim, Theory

KINDS = {
    "converges": Kind("converges"),
    "neural-model": Kind("encodes"),
    "semantic-encoding": Kind("encodes"),
    "weak-encoding": Kind("encodes"),
    "entails": Kind("encodes", required=("formula",)),
    "fidelity": Kind("fidelity", required=("at_least",), optional=("initial",)),
}


def is_stochastic(network: object) -> bool:
    module = sys.modules.get("nesyformal.networks.stochastic")  # other theories need not load it
    return module is not None and isinstance(network, module.StochasticNetwork)


def applies(theory: Theory, claim: Claim) -> bool:
    knowledge = theory.stated_knowledge
    if not (
        is_stochastic(theory.network)
        or (claim.kind == "fidelity" and isinstance(theory.network, FiniteDynamics))
    ):
        return False
    if claim.kind == "entails":
        return knowledge is None or knowledge.two_valued
    return claim.kind == "converges" or isinstance(knowledge, BooleanKnowledge)
