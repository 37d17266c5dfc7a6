"""Claims on graph networks and transformers, over all inputs up to a size."""

from nesyformal.catalogue import Kind
from nesyformal.theory import Claim, Theory

_SCOPE = ("max_nodes", "min_nodes", "self_loops", "max_length", "min_length")

# A classifier is a function of its input, so by Theorem 4.6 the first four say the same.
KINDS = {
    "classifier": Kind("classifier", optional=("formula", "output", *_SCOPE)),
    "neural-model": Kind("classifier", optional=_SCOPE),
    "semantic-encoding": Kind("classifier", optional=_SCOPE),
    "weak-encoding": Kind("classifier", optional=_SCOPE),
    "entails": Kind("classifier", required=("formula",), optional=("output", *_SCOPE)),
}


def applies(theory: Theory, claim: Claim) -> bool:
    return getattr(theory.network, "family", None) in ("graphs", "strings")
