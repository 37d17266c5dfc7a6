"""The conditions under which an encoding carries over to another network or another logic, given the maps."""

from nesyformal.catalogue import Kind
from nesyformal.claims.definitions import CLASS_OPTIONS
from nesyformal.networks.base import FiniteDynamics
from nesyformal.theory import Claim, Theory

_TRANSLATION = ("source", "target", "sentences")

KINDS = {
    "theorem-3.3": Kind("networks", required=("network",), optional=("map",)),
    "theorem-3.4": Kind("logics", required=_TRANSLATION, optional=("map", "size")),
    "corollary-3.5": Kind(
        "classes", required=(*_TRANSLATION, "language"), optional=("map", "size", *CLASS_OPTIONS)
    ),
}


def applies(theory: Theory, claim: Claim) -> bool:
    knowledge = theory.stated_knowledge
    two_valued = knowledge is None or knowledge.two_valued
    return claim.kind != "theorem-3.3" or (isinstance(theory.network, FiniteDynamics) and two_valued)
