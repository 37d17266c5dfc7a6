"""Lists the maps that keep every label with SAT, and counts them where they are too many to list."""

from contextlib import suppress
from typing import Any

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
    task, circuit = task_of(context, claim), context.circuit
    keeps_labels = task.label_keeping(circuit)
    choices = [task.reads_as(circuit, concept) for concept in task.seen]
    sat = Sat(circuit)
    sat.assert_any([keeps_labels])
    maps: list[list[list[int]]] = []
    latest = [list(places) for _, places in task.seen]
    try:
        with allow(seconds_left() / 2):
            while len(maps) <= MAX_COUNTEREXAMPLES:
                chosen = (pair for readers, places in zip(choices, latest) for pair in zip(readers, places))
                sat.assert_any([-options[place] for options, place in chosen])
                if not sat.solve():
                    return {"maps": maps, "complete": True}
                true = sat.true_inputs()
                latest = [[[*map(true.get, options)].index(1) for options in readers] for readers in choices]
                maps.append(latest)
    except Undecided:
        if not maps and not task.unseen:
            raise
    argument: dict[str, Any] = {"maps": maps[: claim.counterexamples], "complete": False}
    inputs = [option for readers in choices for options in readers for option in options]
    with suppress(Undecided):
        limits = Options(timeout=max(0.01, min(_COUNTING_SECONDS, seconds_left() / 2)), progress=False)
        return argument | {
            "count": model_count(compile_circuit(circuit, [keeps_labels], inputs, options=limits))
        }
    return argument | {"maps": maps}
