"""If i is onto and i∘N = T_P∘i, then M_N is exactly the periodic points of T_P.

So a claim on M_N can be proved of T_P itself, which has no hidden neurons and matches the program gate for gate.
"""

from nesyformal.context import Context
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.logic.program import Program
from nesyformal.networks.consequence import ConsequenceOperator
from nesyformal.networks.network import Network
from nesyformal.theory import Theory


def may_apply(theory: Theory) -> bool:
    """All but `one-step`."""
    reading = theory.reading
    if not isinstance(theory.network, Network):  # another kind may lack some states
        return False
    onto = isinstance(reading, NeuronReading) and not reading.constant_atoms()
    return onto and isinstance(theory.knowledge, Program) and theory.encoding.aggregation == "union"


def operator_context(context: Context) -> Context:
    program = context.theory.knowledge
    assert isinstance(program, Program)
    return context.about("T_P", lambda: Theory(ConsequenceOperator(program), program))
