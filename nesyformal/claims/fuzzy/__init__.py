"""Claims on fuzzy knowledge, alone or beside a network with finitely many states."""

from nesyformal.catalogue import Kind
from nesyformal.claims.stochastic import is_stochastic
from nesyformal.networks.base import FiniteDynamics
from nesyformal.theory import Claim, Theory

KINDS = {
    "neural-model": Kind("encodes"),
    "semantic-encoding": Kind("encodes"),
    "weak-encoding": Kind("weak"),
    "entails": Kind("entails", required=("formula",)),
    "fidelity": Kind("fidelity", required=("at_least",)),
}


def applies(theory: Theory, claim: Claim) -> bool:
    if theory.stated_knowledge is None or theory.stated_knowledge.logic != "fuzzy":
        return False
    if theory.network is None:
        return claim.kind == "entails"
    return isinstance(theory.network, FiniteDynamics) or is_stochastic(theory.network)
