"""From gates to a flat circuit, within limits of time and memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from nesyformal.circuit import Circuit
from nesyformal.compilation.cone import Cone
from nesyformal.compilation.flat import FlatBuilder, FlatCircuit
from nesyformal.compilation.sdd import Race
from nesyformal.compilation.vtrees import Vtree, right_linear


@dataclass(frozen=True)
class Options:
    """`progress` defaults to on in a terminal. `polish` spends time on making the circuit smaller."""

    timeout: float = 300.0
    memory_gb: float = 4.0
    progress: bool | None = None
    cache: bool = True
    polish: bool = False


def compile_circuit(
    circuit: Circuit,
    roots: Sequence[int],
    inputs: Sequence[int],
    order: Sequence[int] | None = None,
    *,
    vtree: Vtree | None = None,
    options: Options | None = None,
) -> FlatCircuit:
    """Variable k of the result is `inputs[k]`. `order` lists every k, top first, for a right-linear vtree."""
    options = options or Options()
    cone = Cone.of(circuit, roots, inputs)
    if not cone.gates:
        return FlatBuilder(cone.variables).finish(cone.roots)
    if order is not None:
        if sorted(order) != list(range(len(inputs))):
            raise ValueError("the order must list each variable once")
        vtree = right_linear(order)
    race = Race(cone, vtree, options.polish)
    while (flat := race.turn()) is None:
        pass
    return flat
