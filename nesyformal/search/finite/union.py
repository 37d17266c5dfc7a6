"""M_N ⊆ M_L by one hunt; M_L ⊆ M_N by witnesses, refined with each model that they leave out."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nesyformal.circuit import TRUE
from nesyformal.circuit.stepper import LongOrbit
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.limit_set import MAX_TABLE_BITS
from nesyformal.claims.finite.system import bits_text
from nesyformal.claims.finite.union import covered, reaches_non_model
from nesyformal.graphs import acyclic_order
from nesyformal.logic.program import Program
from nesyformal.search.finite.hunt import Found, Hunter, up_to

_LARGE_LOOP = 200  # bits
_MAX_WITNESS_PERIOD = 1000
_MAX_WITNESS_WORK = 500_000  # bits times updates


def search(hunter: Hunter, comparison: Comparison, wanted: int) -> dict[str, Any]:
    argument: dict[str, Any] = {}
    atoms, inhabited = comparison.members
    if not comparison.reading.never_empty:
        if not isinstance(outcome := hunter.hunt(inhabited), Found):
            return {"empty": outcome}
        argument["inhabited"] = outcome.stored()

    if wanted == 1 and (non_model := _non_model_by_running(hunter, comparison)):
        return {"non_models": [non_model]}
    goal = reaches_non_model(comparison)
    if isinstance(outcome := hunter.hunt(goal), Found):
        literals = list(atoms.values())
        non_models = []
        for found in up_to(wanted, hunter.distinct(goal, outcome, literals, whole_cycles=False)):
            values = comparison.circuit.evaluate(literals, found.assignment)
            non_models.append(
                {"cycle": found.stored(), "true": [atom for atom, value in zip(atoms, values) if value]}
            )
        return {"non_models": non_models}
    argument["cover"] = outcome

    if comparison.needs_every_model:
        argument["witnesses"] = []
        if missed := up_to(wanted, _missed_models(hunter, comparison, argument["witnesses"])):
            return {"missed": missed}
    return argument


def _non_model_by_running(hunter: Hunter, comparison: Comparison) -> dict[str, Any] | None:
    """The gates for stable models are quadratic in a positive loop, so plain evaluation gets a chance first."""
    program, system = comparison.target, hunter.system
    if not isinstance(program, Program) or program.semantics == "supported":
        return None
    if len(hunter.limits.core) < _LARGE_LOOP or not comparison.reading.never_empty or system.valid != TRUE:
        return None
    for bit in (0, 1):
        with suppress(LongOrbit):
            run, entry = system.stepper.orbit(bytes([bit]) * len(system.bits))
            fixed = comparison.reading.fixed(system.network.named(system.decode(run[entry])))
            true = [atom for atom, value in fixed if value]
            if not program.is_model(comparison.interpretation(true)):
                return {"cycle": Found(run[entry:], {}).stored(), "true": true}
    return None


def _missed_models(
    hunter: Hunter, comparison: Comparison, witnesses: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """When this ends, `witnesses` cover every model that it has not yielded."""
    system, solver, circuit = hunter.system, hunter.solver, comparison.circuit
    hidden = _hidden_values(hunter, comparison)
    inputs = list(comparison.atoms.values())

    witnesses.append({"start": "0" * len(system.bits), **hidden, "period": 1})
    left = [comparison.is_model, -covered(comparison, witnesses[0])]
    while (model := solver.find(*left)) is not None:
        model = solver.smallest(circuit.all_of(left), model, inputs) if len(left) < 16 else model
        true = [atom for atom, node in comparison.atoms.items() if node in model]
        outcome = hunter.hunt(comparison.stands_for(comparison.interpretation(true)))
        if not isinstance(outcome, Found):
            yield {"true": true, "cover": outcome}
            left.append(solver.unlike(model, inputs))
            continue
        for witness in _candidates(comparison, outcome, hidden):
            if circuit.evaluate([covered(comparison, witness)], model)[0]:
                witnesses.append(witness)
                left.append(-covered(comparison, witness))
                break


def _hidden_values(hunter: Hunter, comparison: Comparison) -> dict[str, Any]:
    """At a fixed point a hidden bit follows from the bits that it reads or, on a cycle, from one that copies it."""
    system = hunter.system
    spelled = comparison.reading.spelling(comparison.atoms)
    spans = [span for name, span in zip(system.network.names, system.spans) if name in spelled]
    known = [position for span in spans for position in range(*span)]
    settled = set(acyclic_order(hunter.reads, known))
    copies = []
    for copy in known if len(settled) < len(system.bits) else ():
        source, literal = next(iter(hunter.reads[copy]), copy), system.nexts[copy]
        if abs(literal) == system.bits[source] and source not in settled:
            copies.append([source, copy, 1 if literal > 0 else -1])
            settled.add(source)
            known.append(source)
    given = comparison.limits.held.union(known)
    return {
        "copies": copies,
        "propagate": [bit for bit in acyclic_order(hunter.reads, given) if bit not in given],
    }


def _candidates(comparison: Comparison, found: Found, hidden: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """From the most general recipe to the cycle itself, which always covers the model that it was found for."""
    start, period = bits_text(found.cycle[0]), len(found.cycle)
    if period * len(start) <= _MAX_WITNESS_WORK + len(start) and period <= _MAX_WITNESS_PERIOD:
        yield {"start": start, **hidden, "period": period}
        for updates in (period, 4 * period):
            yield {"start": "0" * len(start), "updates": updates, "period": period}
        yield {"start": start, "period": period}
    elif len(comparison.limits.moving) + len(comparison.limits.held) <= MAX_TABLE_BITS:
        yield {"start": start, **hidden}
        yield {"start": start}
    yield {"cycle": found.stored()}
