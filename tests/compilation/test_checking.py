import pytest

from nesyformal.compilation.checking import confirmed
from nesyformal.compilation.compiler import compile_circuit
from nesyformal.compilation.exact import model_count
from nesyformal.context import Context
from nesyformal.engines.boolean import holds
from nesyformal.errors import InvalidArgument, confirm
from nesyformal.theory import Theory


@pytest.fixture
def problem():
    context = Context(Theory(None), lambda obligation: confirm(holds(obligation), "unmet"))
    inputs = [context.circuit.input(name) for name in "ab"]
    return context, [context.circuit.any_of(inputs)], inputs


def test_the_compiler_is_believed(problem):
    context, roots, inputs = problem
    data = compile_circuit(context.circuit, roots, inputs).to_json()
    assert model_count(confirmed(context, data, roots, inputs)) == 3


# Nodes: 0 false, 1 true, 2 a, 3 not a, 4 b, 5 not b, and gates from 6.
@pytest.mark.parametrize(
    ("gates", "root", "message"),
    [
        ([[2, 1, 4, 1]], 6, "unmet"),  # the right function, but a and b together count twice
        ([[2, 1, 3, 5]], 6, "unmet"),  # another function
        ([[2, 2, 3, 4]], 6, "share a variable"),
        ([[2, 1, 3, 6]], 6, "does not precede"),
        ([[2, 1, 3, -2]], 6, "does not precede"),
        ([[2, 1, 3, 4]], 7, "does not precede"),
        ([[2, 1, 3]], 6, "not a list of products"),
    ],
)
def test_a_circuit_that_would_miscount_is_refused(problem, gates, root, message):
    context, roots, inputs = problem
    with pytest.raises(InvalidArgument, match=message):
        confirmed(context, {"variables": 2, "gates": gates, "roots": [root]}, roots, inputs)
