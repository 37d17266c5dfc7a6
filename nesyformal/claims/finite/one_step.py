"""i(N(x)) = T_P(i(x)) for every state x, hidden neurons included."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from nesyformal.claims.finite.system import system_of
from nesyformal.context import Context
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.errors import InputError, confirm
from nesyformal.logic.program import Program
from nesyformal.networks.base import FiniteDynamics, State
from nesyformal.results import MAX_REASONS_SHOWN, MAX_STATES_SHOWN, Counterexample, Result, refuted
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    if not isinstance(theory.reading, NeuronReading):
        raise InputError(f"{claim.kind} needs one interpretation for each state", "use the default encoding")
    theory.reading.check_two_valued()


def program_of(theory: Theory) -> Program:
    assert isinstance(theory.knowledge, Program)
    return theory.knowledge


def mismatch(context: Context, shapes: str) -> int:
    """True on the states where the two sides differ."""

    def build() -> int:
        circuit, system = context.circuit, system_of(context, shapes)
        atoms, _ = context.theory.reading.members(circuit, system.by_neuron(system.bits))
        derived = program_of(context.theory).consequence_literals(circuit, atoms)
        computed = system.after(list(atoms.values()), system.network.steps)
        return circuit.all_of((system.valid, -circuit.equal(computed, [derived[atom] for atom in atoms])))

    return context.once(("mismatch", shapes), build)


def failure_at(theory: Theory, state: State) -> Counterexample | None:
    """By plain evaluation: the run from x to N(x), if it does not follow T_P."""
    network, program = theory.network, program_of(theory)
    assert isinstance(network, FiniteDynamics)
    run = [state]
    for _ in range(network.steps):
        run.append(network.update(run[-1]))
    before, after = (dict(theory.reading.fixed(network.named(end))) for end in (run[0], run[-1]))
    derived = program.consequences(before)
    wrong = (atom for atom in after if after[atom] != derived[atom])
    broken = [
        f"the network makes {atom} {str(after[atom]).lower()}, but {program.why(atom, before)}"
        for atom in islice(wrong, MAX_REASONS_SHOWN)
    ]
    return (
        Counterexample(list(map(network.named, run[:MAX_STATES_SHOWN])), before, None, broken)
        if broken
        else None
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    network = context.theory.network
    assert isinstance(network, FiniteDynamics)
    if "states" in argument:
        found = [failure_at(context.theory, network.state_at(levels)) for levels in argument["states"]]
        counterexamples = list(filter(None, found))
        confirm(len(counterexamples) == len(found), "a state does follow T_P")
        return refuted(f"from this state {counterexamples[0].broken[0]}", counterexamples)
    context.impossible(mismatch(context, argument["shapes"]))
    size = system_of(context, argument["shapes"]).size()
    return Result("proved", f"the network computes T_P on all {size} states")
