"""T_P as a dynamical system, so that its convergence and limit states are decided like a network's."""

from collections.abc import Sequence
from typing import Any

from nesyformal.circuit import Circuit
from nesyformal.logic.program import Program
from nesyformal.networks.base import BINARY, FiniteDynamics


class ConsequenceOperator(FiniteDynamics):
    def __init__(self, program: Program):
        self.program = program
        self.names = self.visible = program.atoms
        self.held = program.inputs
        self.values = [BINARY] * len(self.names)

    def update(self, state: Sequence[Any]) -> tuple[Any, ...]:
        if hasattr(state[0], "shape"):
            import numpy

            return tuple(numpy.array([self.update(row) for row in zip(*[c.tolist() for c in state])]).T)
        return tuple(map(int, self.program.consequences(dict(zip(self.names, state))).values()))

    def next_bits(self, circuit: Circuit, bits: Sequence[int], shapes: str) -> list[int]:
        derived = self.program.consequence_literals(circuit, dict(zip(self.names, bits)))
        return [derived[atom] for atom in self.names]
