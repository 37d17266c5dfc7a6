"""Claims on a classifier and a labelled data set."""

from nesyformal.catalogue import Kind
from nesyformal.theory import Claim, Theory

KINDS = {"neural-model": Kind("accuracy"), "fidelity": Kind("accuracy", required=("at_least",))}


def applies(theory: Theory, claim: Claim) -> bool:
    return theory.stated_knowledge is not None and theory.stated_knowledge.logic == "dataset"
