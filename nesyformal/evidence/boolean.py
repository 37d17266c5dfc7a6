"""Checks that a DIMACS file says what the obligation says, and that its DRAT proof refutes it."""

from nesyformal.circuit import Circuit
from nesyformal.circuit.cases import true_cases
from nesyformal.circuit.tables import table_blocks
from nesyformal.errors import confirm
from nesyformal.evidence.drat import refutes
from nesyformal.formats.dimacs import read_dimacs
from nesyformal.logic.knowledge import Source
from nesyformal.obligations import Evidence, Unsatisfiable


def verify(obligation: Unsatisfiable, evidence: Evidence) -> None:
    circuit, goal = obligation.circuit, obligation.literal
    if evidence.data["method"] == "table":
        cone = circuit.cone([goal])
        inputs = [node for node in cone if not circuit.operands[node]]
        blocks = table_blocks(circuit, [goal], inputs, cone)
        confirm(not any(hits for _, (hits,) in blocks), "the truth table has a true row")
        return
    if evidence.data["method"] == "cases":
        cases = true_cases(circuit, goal, [circuit.input(name) for name in evidence.data["order"]])
        confirm(all(case is None for case in cases), "the truth table has a true row")
        return
    cnf = read_dimacs(Source(evidence.files["cnf"].decode(), "the DIMACS file"))
    _derive(circuit, goal, evidence.data["inputs"], cnf.clauses)
    confirm(refutes(cnf.variables, cnf.clauses, evidence.files["drat"]), "the DRAT proof is not valid")


def _derive(circuit: Circuit, goal: int, inputs: dict[str, int], clauses: list[list[int]]) -> None:
    """Give each variable a literal of the circuit such that every clause is true whenever `goal` is.

    A clause that starts with a new variable defines it as an AND gate. So the file carries its own
    circuit, and the only demand on it is that its root is the very gate that the theory gives.
    """
    meaning: dict[int, int] = {}
    for name, variable in inputs.items():
        meaning[variable], meaning[-variable] = circuit.input(name), -circuit.input(name)
    confirm(0 not in meaning, "an input has no variable")
    gate, operands = 0, set()
    for first, *rest in clauses:
        if first not in meaning:
            gate, operands = first, {-literal for literal in rest}
            meaning[gate] = circuit.all_of([meaning[operand] for operand in operands])
            meaning[-gate] = -meaning[gate]
        elif rest:
            confirm(
                first == -gate and not operands.isdisjoint(rest), "a clause does not follow from its gate"
            )
        else:
            confirm(meaning[first] == goal, "the DIMACS file is about another obligation")
