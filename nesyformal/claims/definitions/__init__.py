"""The paper's definitions beyond M_N = M_L: candidate maps, the weaker reading, and equivalence of classes."""

from nesyformal.catalogue import Kind
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.base import FiniteDynamics
from nesyformal.theory import Claim, Theory

CLASS_OPTIONS = ("hidden", "weights", "biases", "shape", "satisfiable")

KINDS = {
    "candidate-map": Kind("candidate_map"),
    "weak-encoding": Kind("weak_encoding"),
    "semantic-equivalence": Kind("equivalence", required=("language", "atoms"), optional=CLASS_OPTIONS),
}


def applies(theory: Theory, claim: Claim) -> bool:
    if claim.kind == "weak-encoding":
        return isinstance(theory.network, FiniteDynamics) and isinstance(
            theory.stated_knowledge, BooleanKnowledge
        )
    return claim.kind == "semantic-equivalence" or bool(theory.network and theory.network.visible)
