"""Claims on a DeepProbLog program, its networks and its prototypes."""

from nesyformal.catalogue import Kind
from nesyformal.theory import Claim, Theory

KINDS = {
    "self-classified": Kind("self_classified", optional=("radius", "network", "arithmetic")),
    "stable-answer": Kind(
        "stable_answer", required=("query", "data", "epsilon"), optional=("range", "arithmetic")
    ),
    "fidelity": Kind("fidelity", required=("query", "data", "at_least")),
    "no-shortcuts": Kind("no_shortcuts", required=("query", "inputs"), optional=("concepts",)),
}


def applies(theory: Theory, claim: Claim) -> bool:
    # By name, as importing the class would load ProbLog for every theory.
    return type(theory.network).__name__ == "ProgramSubject"
