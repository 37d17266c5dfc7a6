"""M_N as the union of i(x) over the limit states."""

from collections.abc import Mapping
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.circuit.gates import substitution
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.replay import replay
from nesyformal.errors import confirm
from nesyformal.results import Result


def judge(comparison: Comparison, argument: Mapping[str, Any]) -> Result | None:
    """The refutation, or None when the claim holds."""
    context, limits, reading = comparison.context, comparison.limits, comparison.reading
    if "empty" in argument:
        limits.exclude(context, comparison.members[1], argument["empty"])
        return Result("refuted", "M_N is empty: no limit state stands for any interpretation")
    if "non_models" in argument:
        return comparison.non_models(
            [
                (replay(comparison.system, found["cycle"]), comparison.interpretation(found["true"]))
                for found in argument["non_models"]
            ]
        )
    if "missed" in argument:
        confirm(comparison.needs_every_model, "this claim may miss a model")
        missed = [comparison.interpretation(found["true"]) for found in argument["missed"]]
        for model, found in zip(missed, argument["missed"]):
            limits.exclude(context, comparison.stands_for(model), found["cover"])
        return comparison.missed_models(missed, "no limit state stands for it")

    if not reading.never_empty:
        state = replay(comparison.system, argument["inhabited"]).states[0]
        confirm(
            reading.contains(state, dict(reading.fixed(state))), "the witness state has no interpretation"
        )
    limits.exclude(context, reaches_non_model(comparison), argument["cover"])
    if comparison.needs_every_model:
        context.impossible(
            comparison.is_model, *[-covered(comparison, witness) for witness in argument["witnesses"]]
        )
    return None


def reaches_non_model(comparison: Comparison) -> int:
    def build() -> int:
        atoms, inhabited = comparison.members
        return comparison.circuit.all_of((inhabited, -comparison.target.models(comparison.circuit, atoms)))

    return comparison.context.once(("non-model", comparison), build)


def covered(comparison: Comparison, witness: Mapping[str, Any]) -> int:
    """True on interpretations that this witness places in M_N.

    A witness is a recipe for a state from an interpretation. Nothing rests on the recipe: the literal
    says that the state is on a cycle and stands for the interpretation.
    """
    return comparison.context.once(
        ("covered", comparison, repr(witness)), lambda: _covered(comparison, witness)
    )


def _covered(comparison: Comparison, witness: Mapping[str, Any]) -> int:
    circuit, system, reading, atoms = (
        comparison.circuit,
        comparison.system,
        comparison.reading,
        comparison.atoms,
    )
    if "cycle" in witness:
        cubes = [reading.fixed(state) for state in replay(system, witness["cycle"]).states]
        return circuit.any_of(
            [
                circuit.all_of([atoms[atom] if value else -atoms[atom] for atom, value in cube])
                for cube in cubes
            ]
        )

    state = [TRUE if bit else FALSE for bit in system.read_bits(witness["start"])]
    spelled = reading.spelling(atoms)
    for name, (start, end) in zip(system.network.names, system.spans):
        state[start:end] = spelled.get(name) or state[start:end]
    for position, copy, sign in witness.get("copies", ()):
        state[position] = state[copy] if sign > 0 else -state[copy]
    image = substitution(system.bits, state)
    for position in witness.get("propagate", ()):
        state[position] = circuit.rewrite(system.nexts[position], image)
        image[system.bits[position]], image[-system.bits[position]] = state[position], -state[position]
    for _ in range(witness.get("updates", 0)):
        state = system.at(system.nexts, state)

    if "period" in witness:
        confirm(witness["period"] >= 1, "a witness has no period")
        later = state
        for _ in range(witness["period"]):
            later = system.at(system.nexts, later)
        recurs = circuit.equal(state, later)
    else:
        limits = comparison.limits
        everything = sorted({*limits.moving, *limits.held})
        settled = circuit.equal(system.bits, limits.settle(system.bits))
        recurs = circuit.all_of(system.at([settled, limits.on_cycle(everything)], state))
    valid = system.at([system.valid], state)[0] if system.valid != TRUE else TRUE
    return circuit.all_of((valid, recurs, reading.agrees(circuit, system.by_neuron(state), atoms)))
