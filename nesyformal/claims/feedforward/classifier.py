"""Definition 4.1: the output equals a formula on every input.

By Theorem 4.6 the network is then a semantic encoding of `output <-> formula`, provided that g_in is onto.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from nesyformal.claims.feedforward.coverage import admissible, input_atoms, judge_coverage, tied_inputs
from nesyformal.claims.feedforward.rules import Rule, joined, judge_rules
from nesyformal.claims.feedforward.subject import subject_of, validate_subject
from nesyformal.context import Context
from nesyformal.errors import InputError, suggest
from nesyformal.logic.knowledge import cite
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.theory import Claim, Theory

ONTO = "g_in is onto"


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)
    assert isinstance(theory.network, FeedForward)
    output, formula = claim.options["output"], theory.formula(claim.options["formula"])
    atom_of = getattr(theory.reading, "atom_of", {})
    outputs = [atom for name, atom in atom_of.items() if name not in theory.network.held]
    if output not in outputs:
        raise InputError(f"{output!r} is not the atom of an output", suggest(str(output), outputs))
    if output in formula.atoms:
        raise InputError(f"the formula mentions the output {output!r} itself", "claim `entails` instead")
    if not isinstance(claim.options.get("onto", False), bool):
        raise InputError("onto is neither true nor false", "write onto = true")


def rules(context: Context, claim: Claim) -> list[Rule]:
    subject = subject_of(context)
    output, formula = claim.options["output"], context.theory.formula(claim.options["formula"])

    def explain(found: Counterexample, outputs: Sequence[Fraction]) -> list[str]:
        truths = found.interpretation or {}
        said, meant = (str(value).lower() for value in (truths[output], formula.holds(truths)))
        return [f"{output} is {said}, but the formula is {meant}: {cite(str(formula), None, None)}"] * (
            said != meant
        )

    differ = context.circuit.differ(
        subject.literals[output], formula.literal(context.circuit, subject.literals)
    )
    return [Rule("the output equals the formula", subject.problem(differ), explain)]


def onto_question(context: Context, claim: Claim) -> tuple[int, list[str]]:
    """Every interpretation of the formula's input atoms that the declared restrictions allow is wanted."""
    subject = subject_of(context)
    atoms = set(context.theory.formula(claim.options["formula"]).atoms)
    if assume := subject.network.assume:
        atoms.update(subject.atom_of[name] for name in assume.atoms)
    return admissible(subject), tied_inputs(subject, [atom for atom in input_atoms(subject) if atom in atoms])


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    subject, output = subject_of(context), claim.options["output"]
    subject.example(argument)
    parts = judge_rules(context, rules(context, claim), argument["rules"])
    result = joined(
        parts, f"{output} equals the formula {subject.scope()}", f"{output} differs from the formula"
    )
    if not result:
        return subject.qualified(result)
    target, tied = onto_question(context, claim)
    onto = judge_coverage(context, target, tied, argument["onto"])
    onto.claim = ONTO
    if onto.counterexample and (missed := onto.counterexample.interpretation):
        onto.reason = "no input gives " + " & ".join("~" * (not missed[atom]) + atom for atom in tied)
    elif onto:
        restricted = subject.network.assume or subject.network.inputs.groups
        onto.reason = f"every interpretation{' that the assumptions allow' * bool(restricted)} has an input"
    if claim.options.get("onto"):
        result = all_of([parts[0], onto], f"{result.reason}, and {ONTO}")
    elif onto:
        result.parts = [parts[0], onto]
    else:
        doubt = "is not" if onto.verdict == "refuted" else "may not be"
        result.notes = [
            f"g_in {doubt} onto, as Definition 4.1 asks ({onto.reason}); `onto = true` demands it"
        ]
    return subject.qualified(result)
