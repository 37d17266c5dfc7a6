from typing import Any

from nesyformal.claims.smooth.theorem_4_1 import REAL_PARTS
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.errors import Undecided
from nesyformal.search.smooth import converges, one_step
from nesyformal.search.smooth.band import is_invariant, search_signs
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    if is_invariant(context):
        parts = search_signs(context, claim)["signs"]
        return {
            name: {"signs": part} if name in REAL_PARTS and "undecided" not in part else part
            for name, part in parts.items()
        }
    real = {}
    for name, module in (("one-step", one_step), ("N converges", converges)):
        try:
            with allow(seconds_left() / 2):
                real[name] = module.search(context, claim)
        except Undecided as error:
            real[name] = {"undecided": str(error)}
    return {**search_signs(context, claim)["signs"], **real}
