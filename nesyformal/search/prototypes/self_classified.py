"""The argument for `self-classified`."""

from typing import Any

from nesyformal.claims.prototypes.self_classified import contests
from nesyformal.context import Context
from nesyformal.search.prototypes.boxes import argue_contests
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return argue_contests(context.once(claim, lambda: contests(context, claim)))
