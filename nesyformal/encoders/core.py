"""The CORE method: three layers of step units that compute T_P in three updates."""

from fractions import Fraction

from nesyformal.encoders._layout import signed_counts, three_layers
from nesyformal.logic.program import Program
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron

LOGICS = ("program",)

_HALF = Fraction(1, 2)


def encode(program: Program, steps: int = 3) -> Network:
    neurons = three_layers(
        program,
        held=lambda: Neuron(held=True),
        clause=lambda rule: Neuron(_HALF - len(rule.positive), signed_counts(rule), hidden=True),
        output=lambda clauses: Neuron(-_HALF, dict.fromkeys(clauses, 1), hidden=True),
        copy=lambda output: Neuron(-_HALF, {output: 1}),
    )
    return Network(neurons, steps)
