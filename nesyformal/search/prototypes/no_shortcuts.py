"""Lists the maps that keep every label with SAT, and counts them where they are too many to list."""

from contextlib import suppress
from typing import Any

from nesyformal.circuit import Circuit
from nesyformal.claims.prototypes.concept_maps import Task
from nesyformal.claims.prototypes.no_shortcuts import task_of
from nesyformal.clock import allow, seconds_left
from nesyformal.compilation.compiler import Options, compile_circuit
from nesyformal.compilation.exact import model_count
from nesyformal.context import Context
from nesyformal.engines.sat import Sat
from nesyformal.errors import Undecided
from nesyformal.theory import MAX_COUNTEREXAMPLES, Claim

_COUNTING_SECONDS = 20.0


def search(context: Context, claim: Claim) -> dict[str, Any]:
    """An example joins the formula only once a map has changed its label. Few do, so proofs stay small."""
    task, circuit = task_of(context, claim), context.circuit
    choices = {concept: task.reads_as(circuit, concept) for concept in task.seen}
    sat = Sat(circuit)
    sat.assert_any([task.is_any_map(circuit)])
    sat.assert_any([-task.is_map(circuit, task.identity)])
    maps: list[list[list[int]]] = []
    telling: list[int] = []
    try:
        with allow(seconds_left() / 2):
            while len(maps) <= MAX_COUNTEREXAMPLES:
                if not sat.solve():
                    return {"maps": maps, "telling": telling}
                true = sat.true_inputs()
                learned = {
                    concept: tuple([*map(true.get, options)].index(1) for options in readers)
                    for concept, readers in choices.items()
                }
                if (place := task.first_mislabelled(learned)) is None:
                    maps.append([*map(list, learned.values())])
                    sat.assert_any([-task.is_map(circuit, learned)])
                else:
                    telling.append(place)
                    sat.assert_any([task.keeps_label(circuit, place)])
    except Undecided:
        if not maps and not task.unseen:
            raise
    with suppress(Undecided), allow(min(_COUNTING_SECONDS, seconds_left() / 2)):
        return {"maps": maps[: claim.counterexamples], "count": _count(task, circuit)}
    return {"maps": maps}


def _count(task: Task, circuit: Circuit) -> int:
    kept = [task.keeps_label(circuit, place) for place in range(len(task.examples))]
    root = circuit.all_of([task.is_any_map(circuit), *kept])
    inputs = [option for c in task.seen for options in task.reads_as(circuit, c) for option in options]
    limits = Options(timeout=max(0.01, seconds_left()), progress=False)
    return model_count(compile_circuit(circuit, [root], inputs, options=limits))
