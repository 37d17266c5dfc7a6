from typing import Any

from nesyformal.claims.fidelity.violations import scales_of
from nesyformal.context import Context
from nesyformal.search.fidelity.partition import Partition
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return Partition(context, scales_of(context, claim)).argument(lambda *_: False, None)
