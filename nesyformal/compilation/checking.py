"""Trusted: confirms that a flat circuit from an untrusted compiler may be counted in place of some gates."""

from collections.abc import Sequence

from nesyformal.circuit import FALSE
from nesyformal.compilation.flat import FlatCircuit
from nesyformal.context import Context
from nesyformal.errors import InvalidArgument, confirm


def confirmed(context: Context, data: object, roots: Sequence[int], inputs: Sequence[int]) -> FlatCircuit:
    """The circuit whose JSON is `data`, once it is shown to compute `roots` from the distinct `inputs`."""
    confirm(
        isinstance(data, dict) and data.get("variables") == len(inputs), "the circuit has other variables"
    )
    try:
        flat = FlatCircuit.from_json(data)
    except ValueError as error:
        raise InvalidArgument(str(error)) from None
    confirm(len(flat.roots) == len(roots), "the circuit has other roots")
    circuit = context.circuit
    literals = flat.as_gates(circuit, inputs)
    scopes, overlaps = flat.scopes(), []
    for gate in flat.gates():
        confirm(
            not any(scopes[a] & scopes[b] for a, b in gate), "two factors of the circuit share a variable"
        )
        if len(gate) == 2 and any(node ^ 1 in gate[1] for node in gate[0] if node < flat.first_gate):
            continue  # a decision on one variable
        earlier = FALSE
        for a, b in gate:
            product = circuit.all_of((literals[a], literals[b]))
            overlaps.append(circuit.all_of((earlier, product)))
            earlier = circuit.any_of((earlier, product))
    context.impossible(circuit.any_of(overlaps))
    context.impossible(-circuit.equal(roots, [literals[root] for root in flat.roots]))
    return flat
