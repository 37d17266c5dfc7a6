"""A condition is a literal that must be unsatisfiable, and a plain replay for an assignment that satisfies it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from nesyformal.circuit import Circuit
from nesyformal.circuit.gates import substitution
from nesyformal.context import Context
from nesyformal.errors import InputError, confirm, suggest
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.results import Counterexample, Result


class Case(NamedTuple):
    violation: int
    replay: Callable[[set[int]], Counterexample | None]  # from the true inputs


class Condition(NamedTuple):
    name: str
    meaning: str
    cases: Sequence[Case]


def judge_condition(context: Context, condition: Condition, stored: Mapping[str, Any] | None) -> Result:
    if stored is None:
        context.impossible(context.circuit.any_of([case.violation for case in condition.cases]))
        return Result("proved", condition.meaning, claim=condition.name)
    shown = condition.cases[stored["case"]].replay(set(map(context.circuit.input, stored["true"])))
    confirm(shown, f"the counterexample to {condition.name!r} does not replay")
    assert shown is not None
    return Result("refuted", shown.broken[0], shown, claim=condition.name)


def twin_inputs(circuit: Circuit, inputs: Sequence[int]) -> list[int]:
    return [circuit.input(f"other {circuit.input_names[node]}") for node in inputs]


def renamed(
    circuit: Circuit, literals: Sequence[int], inputs: Sequence[int], twins: Sequence[int]
) -> list[int]:
    image = substitution(inputs, twins)
    return [circuit.rewrite(literal, image) for literal in literals]


def read_map(given: Any, defined: Sequence[str] | None = None) -> dict[str, Formula]:
    if not isinstance(given, Mapping) or not all(isinstance(text, str) for text in given.values()):
        raise InputError("map is not a table of formulas", 'write, say, map = { A = "~x", B = "y" }')
    for name in given if defined is not None else ():
        if name not in (defined or ()):
            raise InputError(f"the map defines the unknown neuron {name!r}", suggest(name, defined or ()))
    return {name: parse_formula(text, signed_atoms=True) for name, text in given.items()}
