from collections.abc import Iterable
from typing import Any

from nesyformal.circuit import Circuit
from nesyformal.claims.transfer.conditions import Condition
from nesyformal.engines.boolean import solver_for


def violations(circuit: Circuit, conditions: Iterable[Condition]) -> dict[str, Any]:
    """For each condition, a small assignment that breaks its first broken case, or None."""
    solver = solver_for(circuit)
    argument: dict[str, Any] = {}
    for condition in conditions:
        argument[condition.name] = None
        if solver.find(circuit.any_of([case.violation for case in condition.cases])) is None:
            continue
        for number, case in enumerate(condition.cases):
            inputs = [node for node in circuit.cone([case.violation]) if not circuit.operands[node]]
            if (found := next(solver.distinct(case.violation, inputs), None)) is not None:
                argument[condition.name] = {
                    "case": number,
                    "true": sorted(circuit.input_names[n] for n in found),
                }
                break
    return argument
