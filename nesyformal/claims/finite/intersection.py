"""M_N as the intersection of i(x) over the limit states.

Replayed limit states fix some atoms, which bounds M_N from above. A cover of X_inf bounds it from below.
"""

from collections.abc import Mapping
from typing import Any

from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.replay import replay
from nesyformal.errors import confirm
from nesyformal.results import Result, refuted


def judge(comparison: Comparison, argument: Mapping[str, Any]) -> Result | None:
    """The refutation, or None when the claim holds."""
    context, limits, reading = comparison.context, comparison.limits, comparison.reading
    if "missed" in argument:
        confirm(comparison.needs_every_model, "this claim may miss a model")
        missed = [comparison.interpretation(found["true"]) for found in argument["missed"]]
        for model, found in zip(missed, argument["missed"]):
            state = replay(comparison.system, found["cycle"]).states[0]
            confirm(not reading.contains(state, model), "the limit state does stand for the missed model")
        return comparison.missed_models(missed, "a limit state disagrees with it")

    cycles = [replay(comparison.system, stored) for stored in argument["cycles"]]
    fixed: dict[str, tuple[bool, int]] = {}
    for number, cycle in enumerate(cycles):
        for atom, value in reading.fixed(cycle.states[0]):
            earlier, by = fixed.setdefault(atom, (value, number))
            if earlier != value:
                why = f"{atom} is true in one limit state and false in another"
                shown = [cycles[index].counterexample(None, [why]) for index in sorted({by, number})]
                return refuted(f"M_N is empty: {why}", shown)

    members = [comparison.interpretation(found["true"]) for found in argument["members"]]
    confirm(members, "nothing shows that M_N is not empty")
    for member, found in zip(members, argument["members"]):
        limits.exclude(context, -comparison.stands_for(member), found["cover"])
    if not comparison.target.is_model(members[0]):
        return comparison.non_models([(cycles[0], member) for member in members])
    context.impossible(
        agreeing(comparison, {atom: value for atom, (value, _) in fixed.items()}), -comparison.is_model
    )
    if comparison.needs_every_model:
        limits.exclude(context, rejects_model(comparison), argument["cover"])
    return None


def agreeing(comparison: Comparison, fixed: Mapping[str, bool]) -> int:
    atoms = comparison.atoms
    return comparison.circuit.all_of(
        [atoms[atom] if value else -atoms[atom] for atom, value in fixed.items()]
    )


def rejects_model(comparison: Comparison) -> int:
    agrees = comparison.reading.agrees(comparison.circuit, comparison.state, comparison.atoms)
    return comparison.circuit.all_of((comparison.is_model, -agrees))
