"""Core-guided MaxSAT. Heavy terms go first, and all the disjoint cores are taken before a new count is assumed."""

from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.claims.penalty.optimum import Reformulation, Term
from nesyformal.encodings.base import atom_inputs
from nesyformal.engines.boolean import TooHard
from nesyformal.engines.sat import Sat
from nesyformal.logic.penalty import Penalty

_SHRINKING_CONFLICTS = 200


def find_optimum(knowledge: Penalty, conflicts: int | None = None) -> dict[str, Any]:
    """A model with the cores that show its penalty to be the least; nothing if that is infinite.

    Raises `TooHard` if finding one core takes more than `conflicts`.
    """
    circuit = Circuit()
    atoms = atom_inputs(circuit, knowledge.atoms)
    form = Reformulation(circuit, knowledge, atoms)
    sat = Sat(circuit)
    sat.assert_any([form.hard])
    if form.hard == FALSE or not sat.solve():
        return {}
    cores: list[list[Term]] = []
    floor = max(form.weights.values(), default=0)
    while True:
        found = len(cores)
        terms = sorted(
            (term for term in form.weights if form.weights[term] >= floor), key=lambda t: -form.weights[t]
        )
        while core := _core(sat, form, terms, conflicts):
            cores.append(core)
            sat.assert_any([-form.relax(core)])
            terms = [term for term in terms if form.weights.get(term, 0) >= floor]
        if len(cores) == found:
            lighter = [weight for weight in form.weights.values() if weight < floor]
            if not lighter:
                true = sat.true_inputs()
                return {"true": [atom for atom, node in atoms.items() if node in true], "cores": cores}
            floor = (max(lighter) + 1) // 2


def _core(sat: Sat, form: Reformulation, terms: list[Term], conflicts: int | None) -> list[Term]:
    """A small set of terms that cannot all be zero. Without one, `sat` holds a model."""
    zero = {-form.charged(term): term for term in reversed(terms)}
    if FALSE in zero:
        return [zero[FALSE]]
    assumed = [literal for literal in reversed(zero) if literal != TRUE]
    if (attained := sat.solve(assumed, conflicts)) is None:
        raise TooHard
    if attained:
        return []
    core = _failed(sat, assumed)
    for literal in core[::-1]:
        if literal in core and len(core) > 1:
            rest = [other for other in core if other != literal]
            if sat.solve(rest, _SHRINKING_CONFLICTS) is False:
                core = _failed(sat, rest)
    return [zero[literal] for literal in core]


def _failed(sat: Sat, assumed: list[int]) -> list[int]:
    failed = set(sat.solver.get_core())
    return [literal for literal in assumed if sat.variables[literal] in failed]
