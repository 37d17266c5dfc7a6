from typing import Any

from nesyformal.claims.transfer.logics import ENTAILMENT, Transfer
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.search.transfer.conditions import violations
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    transfer, solver = Transfer.of(context, claim), solver_for(context.circuit)
    argument = violations(context.circuit, transfer.conditions)
    countermodels: list[list[list[str] | None]] = []
    for premise, conclusion in transfer.entailments() if any(argument.values()) else ():
        found = [solver.find(transfer.countermodel(side, premise, conclusion)) for side in (0, 1)]
        countermodels.append(
            [
                None if model is None else [atom for atom, node in atoms.items() if node in model]
                for model, atoms in zip(found, (transfer.source, transfer.target))
            ]
        )
        if found.count(None) == 1:
            break
    return {**argument, ENTAILMENT: countermodels}
