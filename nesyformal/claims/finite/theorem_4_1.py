"""Theorem 4.1: its three preconditions, and its premise that the models are the fixed points of T_P."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from nesyformal.circuit import FALSE
from nesyformal.claims.finite import converges, one_step
from nesyformal.claims.finite.one_step import program_of
from nesyformal.claims.finite.replay import interpretation_of
from nesyformal.claims.finite.via_operator import operator_context
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.errors import InputError, confirm
from nesyformal.results import MAX_REASONS_SHOWN, Counterexample, Result, all_of, refuted
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    one_step.validate(theory, claim)
    if theory.encoding.aggregation != "union":
        raise InputError(
            "Theorem 4.1 holds only for union", 'use aggregation = "union", or claim semantic-encoding'
        )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    parts = []
    for name, judge_part in _PARTS.items():
        stored = argument[name]
        undecided = "undecided" in stored
        part = Result("unknown", stored["undecided"]) if undecided else judge_part(context, claim, stored)
        parts.append(replace(part, claim=name))
    return all_of(parts, "its preconditions and premise hold, so the network is a semantic encoding")


def vocabulary_inputs(context: Context) -> dict[str, int]:
    return atom_inputs(context.circuit, context.theory.reading.vocabulary)


def _constant_atoms(context: Context) -> dict[str, bool]:
    reading = context.theory.reading
    assert isinstance(reading, NeuronReading)
    return reading.constant_atoms()


def model_out_of_range(context: Context) -> int:
    circuit, atoms = context.circuit, vocabulary_inputs(context)
    outside = circuit.any_of(
        -atoms[atom] if value else atoms[atom] for atom, value in _constant_atoms(context).items()
    )
    return (
        outside
        if outside == FALSE
        else circuit.all_of((outside, program_of(context.theory).models(circuit, atoms)))
    )


def fixed_point_not_model(context: Context) -> int:
    """Every model is a fixed point of T_P; constraints and stable semantics can remove some."""
    circuit, program = context.circuit, program_of(context.theory)
    if program.semantics == "supported" and not program.constraints:
        return FALSE
    atoms = vocabulary_inputs(context)
    derived = program.consequence_literals(circuit, atoms)
    fixed = circuit.equal([atoms[atom] for atom in derived], derived.values())
    return circuit.all_of((fixed, -program.models(circuit, atoms)))


def _range(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "true" not in argument:
        context.impossible(model_out_of_range(context))
        return Result("proved", "every model is i(x) for some state x")
    model = interpretation_of(context.theory.reading.vocabulary, argument["true"])
    broken = [
        f"no state makes {atom} {str(not value).lower()}"
        for atom, value in _constant_atoms(context).items()
        if model[atom] != value
    ]
    confirm(
        broken and program_of(context.theory).is_model(model), "the model outside the range does not replay"
    )
    counterexample = Counterexample((), model, None, broken[:MAX_REASONS_SHOWN])
    return refuted(f"a model is outside the range of i: {broken[0]}", [counterexample])


def _premise(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "true" not in argument:
        context.impossible(fixed_point_not_model(context))
        return Result("proved", "the models are the fixed points of T_P")
    program = program_of(context.theory)
    fixed = interpretation_of(context.theory.reading.vocabulary, argument["true"])
    broken = list(islice(program.broken(fixed), MAX_REASONS_SHOWN))
    confirm(broken and program.consequences(fixed) == fixed, "the fixed point does not replay")
    return refuted(
        f"a fixed point of T_P is not a model: {broken[0]}", [Counterexample((), fixed, None, broken)]
    )


_PARTS: dict[str, Callable[[Context, Claim, Mapping[str, Any]], Result]] = {
    "range": _range,
    "T_P converges": lambda context, claim, stored: converges.judge(operator_context(context), claim, stored),
    "N converges": converges.judge,
    "one-step": one_step.judge,
    "premise": _premise,
}
