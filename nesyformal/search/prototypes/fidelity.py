"""The judge computes the fidelity by plain evaluation, so there is nothing to find."""

from typing import Any

from nesyformal.context import Context
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return {}
