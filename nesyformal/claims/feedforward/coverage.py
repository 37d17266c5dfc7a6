"""Whether the network reaches every interpretation of some kind: M_L ⊆ M_N, and "g_in is onto".

A Boolean input can be given either value at will. Every other atom is *tied*: each pattern of tied atoms
that the target allows needs an input that shows it.
"""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

from nesyformal.claims.feedforward.subject import Subject, subject_of
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.networks.feedforward import mentioned
from nesyformal.results import Counterexample, Result
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.layout import layout_of
from nesyformal.tensor.points import is_violation
from nesyformal.tensor.problem import Problem


def admissible(subject: Subject) -> int:
    """The literal for: the atoms meet `assume`, and each one-hot group has one true member."""
    circuit, inputs = subject.circuit, subject.network.inputs
    demands = [subject.assumed]
    for group in inputs.groups:
        members = [subject.literals[subject.atom_of[inputs.names[k]]] for k in group]
        demands += [circuit.any_of(members), *(-circuit.all_of(pair) for pair in combinations(members, 2))]
    return circuit.all_of(demands)


def input_atoms(subject: Subject) -> list[str]:
    return [subject.atom_of[name] for name in subject.network.held]


def tied_inputs(subject: Subject, atoms: Collection[str]) -> list[str]:
    """Of some input atoms, those that cannot be set one by one, with the Boolean inputs that they involve."""
    inputs = subject.network.inputs
    boolean = {subject.atom_of[inputs.names[k]]: k for k in inputs.boolean}
    defined = [atom for atom in atoms if atom not in boolean]
    involved = {k for atom in defined for k in mentioned(subject.conditions[atom], "x")}
    involved.update(k for group in inputs.groups if not involved.isdisjoint(group) for k in group)
    return defined + [atom for atom, k in boolean.items() if k in involved or (inputs.rows and atom in atoms)]


def pattern(subject: Subject, atoms: Sequence[str], true: Collection[str]) -> int:
    return subject.circuit.all_of([subject.literals[atom] * (1 if atom in true else -1) for atom in atoms])


def showing(subject: Subject, atoms: Sequence[str], true: Collection[str]) -> Problem:
    """The problem of finding an input that shows a pattern. Without outputs in it, nothing is rounded."""
    on_inputs = set(atoms) <= {*input_atoms(subject), *subject.closed}
    return subject.problem(pattern(subject, atoms, true), subject.float32 and not on_inputs, surely=True)


def judge_coverage(context: Context, target: int, tied: Sequence[str], argument: Mapping[str, Any]) -> Result:
    """`proved` if every pattern of `tied` that `target` allows is shown; `refuted` with one that is not."""
    subject = subject_of(context)
    if "open" in argument:
        return Result("unknown", str(argument["open"]))
    if "missed" in argument:
        true = set(argument["missed"])
        truths = {atom: atom in true for atom in subject.literals}
        inputs = {subject.literals[atom]: 1 for atom, value in truths.items() if value}
        confirm(context.circuit.evaluate([target], inputs) == [1], "the missed interpretation is not wanted")
        absence = judge_problem(context.require, showing(subject, tied, true), argument["absence"])
        confirm(absence.complete, "the missed interpretation may be reached")
        return Result("refuted", "", Counterexample(interpretation=truths))
    for true, box, point in argument["witnesses"]:
        problem = showing(subject, tied, true)
        confirm(
            box in range(len(problem.domain.boxes))
            and is_violation(layout_of(problem), box, [Fraction(x) for x in point]),
            "a witness does not show its pattern",
        )
    context.impossible(target, *(-pattern(subject, tied, true) for true, _, _ in argument["witnesses"]))
    return Result("proved", "")
