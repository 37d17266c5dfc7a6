from contextlib import suppress
from typing import Any

from nesyformal.claims.penalty.encodes import judge, passed_on
from nesyformal.claims.penalty.optimum import penalty_of, proposed
from nesyformal.clock import allow, seconds_left
from nesyformal.context import Context
from nesyformal.engines.boolean import TooHard
from nesyformal.errors import InvalidArgument, Undecided
from nesyformal.search.dispatch import search_derived
from nesyformal.search.penalty.annealing import annealed
from nesyformal.search.penalty.maxsat import find_optimum
from nesyformal.theory import Claim

_EASY_CONFLICTS = 1_000


def search(context: Context, claim: Claim) -> dict[str, Any]:
    knowledge = penalty_of(context)

    def argued(optimum: dict[str, Any]) -> dict[str, Any]:
        inner, passed = passed_on(context, claim, proposed(knowledge, optimum))
        return {"optimum": optimum, "claim": search_derived(inner, passed)}

    try:
        optimum = find_optimum(knowledge, None if claim.kind == "fidelity" else _EASY_CONFLICTS)
    except TooHard:
        # The judge rejects a bound that is infinite, or that refutes nothing.
        with suppress(Undecided, InvalidArgument), allow(seconds_left() / 4):
            judge(context, claim, argument := argued({"true": annealed(knowledge)}))
            return argument
        optimum = find_optimum(knowledge)
    return argued(optimum)
