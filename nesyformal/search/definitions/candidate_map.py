from typing import Any

from nesyformal.context import Context
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    """The judge's own evaluation is exhaustive, so it needs no argument."""
    return {}
