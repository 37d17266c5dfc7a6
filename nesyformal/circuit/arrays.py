"""A cone of a circuit as flat arrays, for kernels."""

from array import array
from collections.abc import Sequence
from itertools import accumulate

from nesyformal.circuit.gates import TRUE, Circuit


class GateArrays:
    """Slots hold the inputs, then TRUE, then the gates. A literal is 2 * slot, plus 1 if it is negated."""

    def __init__(self, circuit: Circuit, inputs: Sequence[int], roots: Sequence[int]):
        gates = [node for node in circuit.cone(roots) if circuit.operands[node]]
        codes = {node: 2 * slot for slot, node in enumerate([*inputs, TRUE, *gates])}
        codes.update([(-node, code + 1) for node, code in codes.items()])
        self.slots = len(inputs) + 1 + len(gates)
        self.ends = array("i", accumulate([len(circuit.operands[node]) for node in gates]))
        self.operands = array("i", [codes[operand] for node in gates for operand in circuit.operands[node]])
        self.roots = array("i", [codes[literal] for literal in roots])
