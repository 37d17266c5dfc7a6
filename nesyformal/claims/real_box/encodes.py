"""`neural-model` and `entails` over a real box, under I_DAT and intersection."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from nesyformal.claims.real_box import scripts
from nesyformal.context import Context
from nesyformal.encodings.real_points import GroundAtom, RealReading
from nesyformal.errors import InputError, confirm
from nesyformal.logic.first_order_reals import Point, RealFirstOrder, Universal
from nesyformal.logic.first_order_tree import ORDERS, Atom, Comparison, applied, fold
from nesyformal.logic.formula import TRUTH
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import Counterexample, Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    subject(theory, claim)


def subject(theory: Theory, claim: Claim) -> tuple[RealReading, RealFirstOrder]:
    reading = theory.reading
    if not isinstance(reading, RealReading) or theory.encoding.aggregation != "intersection":
        remedy = 'under [encoding], set type = "distributed" and aggregation = "intersection"'
        raise InputError("one state speaks of only a few of the atoms of a real box", remedy)
    reading.check_two_valued()
    if claim.kind != "entails":
        return reading, reading.knowledge
    if not isinstance(claim.options["formula"], str):
        raise InputError("the formula is not text", "put it in quotes")
    asked = reading.knowledge.asking(claim.options["formula"])
    carried = {
        atom.predicate: len(atom.arguments) for _, atom in reading.templates
    } | reading.knowledge.arities
    for atom in asked.sentences[0].atoms():
        if carried.get(atom.predicate) != len(atom.arguments):
            raise InputError(
                f"the formula's atom {atom} is outside the vocabulary", "check its name and arguments"
            )
    return reading, asked


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    reading, target = subject(context.theory, claim)
    domain = ["the domain is " + " × ".join(f"[{low}, {high}]" for low, high in target.box)]
    if "clash" in argument:
        states = [_replayed(reading, inputs) for inputs in argument["clash"]]
        first, second = map(reading.spoken, states)
        atoms = [
            atom
            for atom, truth in first
            if (atom, not truth) in second and all(map(target.contains, atom[1]))
        ]
        confirm(atoms, "the limit states do not clash")
        why = f"{_name(atoms[0])} is true in one limit state and false in another"
        shown = Counterexample(states, broken=[why])
        return Result("refuted", f"M_N is empty: {why}", shown, assumptions=domain)
    context.require(SmtUnsatisfiable(scripts.clash(reading)[0]))
    if "sentence" in argument:
        return replace(_non_model(context, reading, target, argument), assumptions=domain)
    for sentence in target.sentences:
        context.require(SmtUnsatisfiable(scripts.violation(reading, target, sentence)[0]))
    what = "satisfy the formula" if claim.kind == "entails" else "are models"
    return Result(
        "proved", f"M_N is not empty and all its members {what}, at every point", assumptions=domain
    )


def instance(
    target: RealFirstOrder, sentence: Universal, argument: Mapping[str, Any]
) -> tuple[dict[str, Point], dict[GroundAtom, bool]]:
    """The stored points, and the values of the atoms that the sentence reads there."""
    points = {name: tuple(map(Fraction, argument["points"][name])) for name in sentence.variables}
    atoms = [_ground(target, atom, points) for atom in sentence.atoms()]
    return points, dict(zip(atoms, map(bool, argument["truths"]), strict=True))


def _ground(target: RealFirstOrder, atom: Atom, points: Mapping[str, Point]) -> GroundAtom:
    return atom.predicate, tuple(target.point(term, points) for term in atom.arguments)


def _non_model(
    context: Context, reading: RealReading, target: RealFirstOrder, argument: Mapping[str, Any]
) -> Result:
    sentence = target.sentences[argument["sentence"]]
    points, truths = instance(target, sentence, argument)

    def leaf(formula: Atom | Comparison) -> bool:
        if isinstance(formula, Atom):
            return truths[_ground(target, formula, points)]
        left, right = (target.point(term, points) for term in formula.arguments)
        sign = formula.operator
        return bool(ORDERS[sign](left, right)) if sign in ORDERS else (left == right) == (sign == "=")

    holds = fold(sentence.body, leaf, lambda kind, values: TRUTH[kind](values), lambda _, inner: inner)
    confirm(all(map(target.contains, points.values())) and not holds, "the instance does not replay")
    states, free = [], []
    for (atom, truth), inputs in zip(truths.items(), argument["inputs"], strict=True):
        if inputs is None:
            context.require(SmtUnsatisfiable(scripts.denial(reading, atom, truth)[0]))
            free.append(f"no limit state speaks against {_name(atom)} being {str(truth).lower()}")
        else:
            states.append(_replayed(reading, inputs))
            confirm((atom, truth) in reading.spoken(states[-1]), "a limit state does not give its atom")
    where = ", ".join(f"{name} = {_shown(point)}" for name, point in points.items())
    broken = [f"at {where}: {sentence.sentence}" if where else str(sentence.sentence), *free]
    interpretation = {_name(atom): truth for atom, truth in truths.items()}
    reason = f"the network reaches an interpretation that is not a model: {broken[0]}"
    distinct = [state for number, state in enumerate(states) if state not in states[:number]]
    return Result("refuted", reason, Counterexample(distinct, interpretation, None, broken))


def _replayed(reading: RealReading, stored: Sequence[str]) -> dict[str, Any]:
    inputs, network = list(map(Fraction, stored)), reading.network
    for position, value in zip(reading.inputs, inputs, strict=True):
        low, high = network.ranges[position]
        allowed = value in (low, high) if network.activations[position] == "step" else low <= value <= high
        confirm(allowed, "an input is outside its range")
    return reading.limit_state(inputs)


def _shown(point: Point) -> str:
    return str(point[0]) if len(point) == 1 else f"({', '.join(map(str, point))})"


def _name(atom: GroundAtom) -> str:
    return applied(atom[0], list(map(_shown, atom[1])))
