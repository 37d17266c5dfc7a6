from fractions import Fraction
from typing import Any

from nesyformal.claims.cilp.conditions import query, sizes
from nesyformal.context import Context
from nesyformal.engines.smt import solve
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    for gate, size in sizes(claim).items():
        for count in range(size + 1):
            single = query(claim, gate, count)
            if (model := solve(single.text)) is not None:
                a_min, *inputs = (
                    str(Fraction(model[term.name]) / model[single.weight.name])
                    for term in (single.edge, *single.inputs)
                )
                return {"gate": gate, "a_min": a_min, "inputs": inputs}
    return {}
